import { hasRole, type Role, type Scope } from '@debrief/shared/project';
import type { Response } from 'express';
import { ProblemError } from '../http/problem.ts';

/** Whose token a request was let in with. */
export interface Caller {
  /** Shown as `created_by` and `by`. */
  name: string;
  role: Role;
  scope: Scope;
}

/** On a public route no token is read, so nothing can be seen. */
const NOBODY: Caller = { name: '', role: 'viewer', scope: [] };

export function callerOf(res: Response): Caller {
  return (res.locals.caller as Caller | undefined) ?? NOBODY;
}

export function requireRole({ name, role }: Caller, needed: Role): void {
  if (hasRole(role, needed)) return;
  const who = needed === 'admin' ? 'an admin' : 'a member or an admin';
  throw new ProblemError('forbidden', `Only ${who} may do this. The token ${name} is a ${role}'s.`);
}

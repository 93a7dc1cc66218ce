import { hasRole, type Role, type Scope } from '@debrief/shared/project';
import type { Response } from 'express';
import { ProblemError } from '../http/problem.ts';
import type { Revocable } from './revocations.ts';

/** Whose token a request was let in with. */
export interface Caller {
  /** Shown as `created_by` and `by`. */
  name: string;
  role: Role;
  scope: Scope;
  /** Of the token's secret. */
  hash: string;
  /** Absent for a secret from `DEBRIEF_TOKEN`, which only a restart takes back. */
  credential?: Revocable;
}

/** On a public route no token is read, so nothing can be seen. */
const NOBODY: Caller = { name: '', role: 'viewer', scope: [], hash: '' };

export function callerOf(res: Response): Caller {
  return (res.locals.caller as Caller | undefined) ?? NOBODY;
}

export function requireRole({ name, role }: Caller, needed: Role): void {
  if (hasRole(role, needed)) return;
  const who = needed === 'admin' ? 'an admin' : 'a member or an admin';
  throw new ProblemError('forbidden', `Only ${who} may do this. The token ${name} is a ${role}'s.`);
}

/** For a request that was held open, during which its token may have been deleted. */
export async function requireStillValid({ credential }: Caller): Promise<void> {
  if (!credential || (await credential.isValid())) return;
  throw new ProblemError(
    'unauthorized',
    'The token or the sign-in ended while this request waited.',
  );
}

// What a token may do, and which tasks it can see.
import { z } from 'zod';

export const roleSchema = z
  .enum(['viewer', 'member', 'admin'])
  .meta({ id: 'Role', description: 'Each may do all that the one before it may.' });
export type Role = z.infer<typeof roleSchema>;

/** The projects whose tasks can be seen. Only `all` includes the tasks that have no project. */
export type Scope = 'all' | readonly string[];

export function hasRole(role: Role, needed: Role): boolean {
  return roleSchema.options.indexOf(role) >= roleSchema.options.indexOf(needed);
}

export function inScope(scope: Scope, project: string | undefined): boolean {
  return scope === 'all' || (project !== undefined && scope.includes(project));
}

// What a token may do, and which tasks it can see.
import { z } from 'zod';

export const roleSchema = z
  .enum(['viewer', 'member', 'admin'])
  .meta({ id: 'Role', description: 'Each may do all that the one before it may.' });
export type Role = z.infer<typeof roleSchema>;

/** The projects whose tasks can be seen. Only `all` includes the tasks that have no project. */
export type Scope = 'all' | readonly string[];

/** What a member may give a new task. The rest decides what runs on the runners. */
export const MEMBER_TASK_FIELDS = [
  'project',
  'instructions',
  'name',
  'tags',
  'metadata',
  'attachments',
  'priority',
  'not_before',
  'depends_on',
  'start_from',
  'agent.type',
  'agent.model',
];

export function hasRole(role: Role, needed: Role): boolean {
  return roleSchema.options.indexOf(role) >= roleSchema.options.indexOf(needed);
}

export function inScope(scope: Scope, project: string | undefined): boolean {
  return scope === 'all' || (project !== undefined && scope.includes(project));
}

// From what a client sent to a whole request: its project's defaults first, and then Debrief's.
import { inScope, type Project, type TaskRequest, withDefaults } from '@debrief/shared/project';
import { getProject, type Store } from '@debrief/shared/store';
import { createTaskSchema, type ParsedCreateTask } from '@debrief/shared/task';
import type { Api } from '../api.ts';
import type { Caller } from '../auth/caller.ts';
import { keepingBudget } from '../auth/members.ts';
import { invalid } from '../http/problem.ts';
import { validate } from '../http/validate.ts';

export function requireOwnProject({ name, scope }: Caller, project: string | undefined): void {
  if (scope === 'all' || inScope(scope, project)) return;
  const message = `must be one of the projects of the token ${name}: ${scope.join(', ') || 'it has none'}`;
  throw invalid([{ field: 'project', message }], 'forbidden');
}

export async function findNamedProject(
  store: Store,
  name: string | undefined,
): Promise<Project | undefined> {
  if (!name) return undefined;
  const project = await getProject(store, name);
  if (project) return project;
  const message = `there is no project ${name}. An admin stores one with \`debrief project set\``;
  throw invalid([{ field: 'project', message }]);
}

export async function completeRequest(
  { agents }: Api,
  caller: Caller,
  { without = [], ...sent }: TaskRequest,
  project: Project | undefined,
): Promise<ParsedCreateTask> {
  if (!project) return validate(createTaskSchema, sent, 'body');

  const types = await agents.list();
  const defaults = { ...project.defaults };
  for (const field of without) delete defaults[field];
  const filled = withDefaults(sent, defaults, types);
  if (caller.role !== 'admin' && sent.agent) {
    filled.agent = keepingBudget(defaults.agent ?? {}, sent.agent, types, project);
  }
  return validate(createTaskSchema, filled, 'body');
}

import { inScope } from '@debrief/shared/project';
import { getRows, getTask } from '@debrief/shared/store';
import type { TaskOutline, TaskRecord } from '@debrief/shared/task';
import type { Call } from '../http/endpoint.ts';
import { noSuchTask } from '../http/problem.ts';

/** The task with this id, or a 404. Another project's task is a 404 too, in the same words. */
export async function findTask({
  api,
  caller,
  id,
}: Pick<Call, 'api' | 'caller' | 'id'>): Promise<TaskRecord> {
  const task = await getTask(api.backend.store, id);
  if (!task || !inScope(caller.scope, task.project)) throw noSuchTask(id);
  return task;
}

/** The same, without its instructions and interactions, which can be 3 MB. */
export async function findRow({ api, caller, id }: Call): Promise<TaskOutline> {
  const [row] = await getRows(api.backend.store, [id]);
  if (!row || !inScope(caller.scope, row.project)) throw noSuchTask(id);
  return row;
}

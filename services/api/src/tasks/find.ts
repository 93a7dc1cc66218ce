import { inScope } from '@debrief/shared/project';
import { getTask } from '@debrief/shared/store';
import type { TaskRecord } from '@debrief/shared/task';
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

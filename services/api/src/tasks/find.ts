import { getTask } from '@debrief/shared/store';
import type { TaskRecord } from '@debrief/shared/task';
import type { Call } from '../http/endpoint.ts';
import { noSuchTask } from '../http/problem.ts';

/** The task that the path names, or a 404. */
export async function findTask({ api, id }: Call): Promise<TaskRecord> {
  const task = await getTask(api.backend.store, id);
  if (!task) throw noSuchTask(id);
  return task;
}

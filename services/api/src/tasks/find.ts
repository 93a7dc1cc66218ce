import { inScope } from '@debrief/shared/project';
import { getRows, getTask } from '@debrief/shared/store';
import { explainExpiry, type TaskOutline, type TaskRecord } from '@debrief/shared/task';
import type { Call } from '../http/endpoint.ts';
import { noSuchTask, ProblemError } from '../http/problem.ts';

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

export const EXPIRED = { 410: 'Retention has removed its output and its work.' };

/** The same, or a 410 if it no longer has its output and its checkpoint. */
export async function findUnexpired(call: Call): Promise<TaskRecord> {
  const task = await findTask(call);
  if (task.expired_at) throw new ProblemError('expired', explainExpiry(task));
  return task;
}

/** As `findTask`, without its instructions and interactions, which can be 3 MB. */
export async function findRow({ api, caller, id }: Call): Promise<TaskOutline> {
  const [row] = await getRows(api.backend.store, [id]);
  if (!row || !inScope(caller.scope, row.project)) throw noSuchTask(id);
  return row;
}

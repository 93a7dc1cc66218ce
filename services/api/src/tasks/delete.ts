import { jobsOwed } from '@debrief/shared/queue';
import { deleteTask, findUnfinishedDependent } from '@debrief/shared/store';
import { holdsLease, type TaskRecord } from '@debrief/shared/task';
import { audit } from '../http/audit.ts';
import { type Call, untilHangUp } from '../http/endpoint.ts';
import { ProblemError } from '../http/problem.ts';
import { findTask } from './find.ts';

/** Time for a runner to stop a cancelled agent and save its work. */
const RELEASE_MS = 10_000;

export async function removeTask(call: Call): Promise<void> {
  const { api, id } = call;
  const { store } = api.backend;
  for (;;) {
    const task = await waitForLeaseRelease(call, await findTask(call));
    if (holdsLease(task)) throw stillRunning(task);
    const dependent = await findUnfinishedDependent(store, id);
    if (dependent) {
      throw new ProblemError(
        'has_dependents',
        `Task ${dependent} depends on this one, and is unfinished. Finish, cancel or delete it first.`,
      );
    }
    if (!(await deleteTask(store, task))) continue;
    for (const job of jobsOwed(task)) api.backend.withdraw(job);
    break;
  }
  audit(call, 'deleted', { task: id });
  api.backend.wake('deleted', { task: id });
}

async function waitForLeaseRelease(call: Call, task: TaskRecord): Promise<TaskRecord> {
  const isStopping = (seen: TaskRecord): boolean =>
    seen.run?.stop === 'cancelled' && holdsLease(seen);
  if (!isStopping(task)) return task;
  for await (const view of call.api.watcher.watch(task.id, untilHangUp(call, RELEASE_MS))) {
    if (!isStopping(view.task)) break;
  }
  return findTask(call);
}

function stillRunning({ run }: TaskRecord): ProblemError {
  const detail =
    run?.stop === 'cancelled'
      ? 'The task is cancelled, but its runner has not let go of it yet. Try again shortly.'
      : 'The task is running. Cancel it first, or wait for it.';
  return new ProblemError('wrong_state', detail);
}

// Every change to a task goes through here: decide it with `transition`, save it, queue the jobs
// that it needs, and wake the listeners. Only the save must succeed. If the process dies just after
// it, the sweep adds the missing jobs, and listeners find the change by polling.
import type { Backend } from './backend.ts';
import { countChange } from './counters.ts';
import { type Job, jobsOwed } from '../queue/jobs.ts';
import { archiveRuns } from '../store/runs.ts';
import { getTask, insertTask, saveChange } from '../store/tasks.ts';
import type { Refusal, TaskEvent } from '../task/lifecycle/events.ts';
import { applyChange, transition } from '../task/lifecycle.ts';
import { holdsLease, type TaskOutline, type TaskRecord } from '../task/record.ts';

/** The task as the event left it, or as it stood when it refused the event. */
export type Advanced = { task: TaskRecord; refusal?: Refusal };

/**
 * Stores a new task. With an idempotency key that is taken, it returns the earlier one. A task that
 * `waitsItsTurn` in its project gets its job later, from the API.
 */
export async function submit(
  backend: Backend,
  task: TaskRecord,
  { waitsItsTurn = false } = {},
): Promise<TaskRecord> {
  const stored = await insertTask(backend.store, task);
  // `announce` sends the jobs that the task did not need before. With itself as "before", that is
  // none.
  if (stored.id === task.id) announce(backend, waitsItsTurn ? stored : undefined, stored);
  return stored;
}

/**
 * Applies an event to the task as it now stands, again if another writer gets in first. Passing
 * the task as it was last seen saves a read. Returns nothing if there is no such task.
 */
export async function advance(
  backend: Backend,
  seen: TaskRecord | string,
  event: TaskEvent,
): Promise<Advanced | undefined> {
  if (typeof seen !== 'string') {
    const advanced = await advanceIfUnchanged(backend, seen, event);
    if (advanced && !advanced.refusal) return advanced;
  }
  for (;;) {
    const task = await getTask(backend.store, typeof seen === 'string' ? seen : seen.id);
    if (!task) return undefined;
    const advanced = await advanceIfUnchanged(backend, task, event);
    if (advanced) return advanced;
  }
}

/** Applies the event only if the task is still at the revision given. Returns nothing otherwise. */
export async function advanceIfUnchanged(
  backend: Backend,
  task: TaskRecord,
  event: TaskEvent,
): Promise<Advanced | undefined> {
  const { store, log } = backend;
  const change = transition(task, event, store.now());
  if ('refused' in change) return { task, refusal: change };

  // Before the save, since a claim replaces `task.run`, and a judgement marks its summary as read.
  if (event.type === 'claimed') await archiveRuns(store, task);
  if (event.type === 'judged') await archiveRuns(store, task, event.judgement.summaries);

  // Renewing a lease does not raise `rev`. Without this guard, a runner that renewed just after the
  // sweep read the task would still lose its lease.
  const guard =
    event.type === 'lease_expired' ? { lease_renewed_at: task.lease_renewed_at } : undefined;
  if (!(await saveChange(store, task, change, guard))) return undefined;

  const next = applyChange(task, change);
  log.info(describeChange(next, event), event.type);
  countChange(backend.counters, task, event, change);
  announce(backend, task, next);
  return { task: next };
}

/**
 * As `advanceIfUnchanged`, for a task that was read without its long texts. Use it only for the events
 * that place or expire a task, whose steps neither read nor save the blank instructions.
 */
export function advanceOutline(
  backend: Backend,
  task: TaskOutline,
  event: TaskEvent,
): Promise<Advanced | undefined> {
  return advanceIfUnchanged(backend, { instructions: '', ...task }, event);
}

/** A run that a person stopped leaves no error on its task, so the run's own is logged. */
function describeChange(task: TaskRecord, event: TaskEvent): Record<string, unknown> {
  const { id, run, state, state_reason: reason, status } = task;
  const endsRun = event.type === 'run_ended' || event.type === 'lease_expired';
  const error = (endsRun && run?.error) || task.error;
  const by = 'by' in event ? event.by : undefined;
  return { task: id, run: run?.number, state, reason, status, error, by };
}

function announce(backend: Backend, before: TaskRecord | undefined, task: TaskRecord): void {
  const [sent, owed] = [before ? jobsOwed(before) : [], jobsOwed(task)];
  for (const job of without(owed, sent)) backend.send(job);
  // With no runner to take it, the job of a cancelled or rerouted task would stay for ever.
  if (before?.state === 'queued' && !holdsLease(task)) {
    for (const job of without(sent, owed)) backend.withdraw(job);
  }
  const { id, rev, state, status } = task;
  const status_changed = before !== undefined && status !== before.status;
  backend.wake('changed', {
    task: id,
    rev,
    state,
    status,
    status_changed,
    landing: task.landing && true,
  });
  if (holdsLease(task) && state !== 'running') backend.wake('stop', { task: id });
}

function without(jobs: Job[], others: Job[]): Job[] {
  return jobs.filter(
    (job) => !others.some(({ queue, id }) => queue === job.queue && id === job.id),
  );
}

// How much work is running and waiting. The cost follows those tasks, and not the finished ones.
import type { Store } from './connect.ts';

export interface RunInProgress {
  task: string;
  runner_id: string;
  agent: string;
}

export function listRunsInProgress(store: Store): Promise<RunInProgress[]> {
  const pipeline = [
    { $match: { lease_renewed_at: { $exists: true } } },
    { $project: { _id: 0, task: '$_id', runner_id: '$run.runner_id', agent: '$run.agent' } },
  ];
  return store.persist(() => store.tasks.aggregate<RunInProgress>(pipeline).toArray());
}

export function countSummarizing(store: Store): Promise<number> {
  return store.persist(() => store.tasks.countDocuments({ state: 'summarizing' }));
}

/** The changes of status that the receiver has yet to accept, and the time of the oldest. */
export async function measureOutboxes(store: Store): Promise<{ count: number; since?: string }> {
  const pipeline = [
    { $match: { outbox_due: { $exists: true } } },
    { $unwind: '$outbox' },
    { $group: { _id: null, count: { $sum: 1 }, since: { $min: '$outbox.timestamp' } } },
  ];
  const [all] = await store.persist(() =>
    store.tasks.aggregate<{ count: number; since: string }>(pipeline).toArray(),
  );
  return all ?? { count: 0 };
}

export interface Backlog {
  agent: string;
  count: number;
  /** When the task that has waited longest was queued. */
  since: string;
}

export function measureQueues(store: Store): Promise<Backlog[]> {
  const since = { $min: { $ifNull: ['$queued_at', '$created_at'] } };
  const pipeline = [
    { $match: { state: 'queued' } },
    { $group: { _id: '$assigned.type', count: { $sum: 1 }, since } },
    { $project: { _id: 0, agent: '$_id', count: 1, since: 1 } },
  ];
  return store.persist(() => store.tasks.aggregate<Backlog>(pipeline).toArray());
}

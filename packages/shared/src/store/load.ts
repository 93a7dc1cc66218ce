// How much work is running and waiting. The cost follows those tasks, and not the finished ones.
import type { Store } from './connect.ts';

export interface SlotsInUse {
  runner_id: string;
  agent: string;
  count: number;
}

export function countSlotsInUse(store: Store): Promise<SlotsInUse[]> {
  const pipeline = [
    { $match: { lease_renewed_at: { $exists: true } } },
    { $group: { _id: { runner_id: '$run.runner_id', agent: '$run.agent' }, count: { $sum: 1 } } },
    { $project: { _id: 0, runner_id: '$_id.runner_id', agent: '$_id.agent', count: 1 } },
  ];
  return store.persist(() => store.tasks.aggregate<SlotsInUse>(pipeline).toArray());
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

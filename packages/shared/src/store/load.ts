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

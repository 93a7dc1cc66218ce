// A task's outbox holds the changes of status that the webhook has yet to deliver. Clients cannot
// see it, so none of these writes raises `rev`.
import type { RowRecord } from '../task/record.ts';
import type { Store } from './connect.ts';
import { ROW } from './listing.ts';

const PAGE = 1000;
const EMPTIED = { outbox: true, outbox_due: true, outbox_failures: true } as const;

/** Claiming moves `outbox_due` to `until`. If the API that claimed it dies, another takes it then. */
export interface OutboxClaim {
  task: RowRecord;
  until: Date;
}

/** Takes the outbox that has been due longest. It resets `outbox_dropped`, and returns the old count. */
export async function claimOutbox(store: Store, forMs: number): Promise<OutboxClaim | undefined> {
  const now = store.now();
  const until = new Date(now.getTime() + forMs);
  const task = await store.tasks.findOneAndUpdate(
    { outbox_due: { $lte: now } },
    { $set: { outbox_due: until }, $unset: { outbox_dropped: true } },
    { sort: { outbox_due: 1 }, projection: ROW },
  );
  return task ? { task, until } : undefined;
}

export interface Settlement {
  /** The entries up to this revision were delivered or given up on, and are removed. */
  through: number;
  /** How often the next entry has failed, and when to try it again. */
  failures: number;
  due: Date;
}

export function releaseOutbox(
  store: Store,
  { task, until }: OutboxClaim,
  { through, failures, due }: Settlement,
): Promise<void> {
  const claimed = { _id: task.id, outbox_due: until };
  return store.persist(async () => {
    const nothingLeft = { outbox: { $not: { $elemMatch: { rev: { $gt: through } } } } };
    const emptied = await store.tasks.updateOne(
      { ...claimed, ...nothingLeft },
      { $unset: EMPTIED },
    );
    if (emptied.matchedCount > 0) return;
    await store.tasks.updateOne(claimed, {
      $pull: { outbox: { rev: { $lte: through } } },
      $set: { outbox_due: due, outbox_failures: failures },
    });
  });
}

/** Empties a page of the outboxes whose newest entry is before `time`. Returns how many it held. */
export async function dropOutboxesBefore(store: Store, time: Date): Promise<number> {
  const stale = { outbox_due: { $lt: time } };
  const found = await store.tasks
    .find(stale, { projection: { outbox: 1, outbox_dropped: 1 }, limit: PAGE })
    .toArray();
  if (found.length === 0) return 0;
  await store.tasks.updateMany(
    { ...stale, _id: { $in: found.map(({ _id }) => _id) } },
    { $unset: { ...EMPTIED, outbox_dropped: true } },
  );
  return found.reduce(
    (sum, { outbox = [], outbox_dropped = 0 }) => sum + outbox.length + outbox_dropped,
    0,
  );
}

import type { Store } from './connect.ts';

/** Adds each amount to its series. It is never retried, since a lost reply would then count twice. */
export async function addToCounters(store: Store, amounts: Map<string, number>): Promise<void> {
  const writes = [...amounts].map(([_id, value]) => ({
    updateOne: { filter: { _id }, update: { $inc: { value } }, upsert: true },
  }));
  await store.counters.bulkWrite(writes, { ordered: false });
}

export async function readCounters(store: Store): Promise<Map<string, number>> {
  const found = await store.persist(() => store.counters.find().toArray());
  return new Map(found.map(({ _id, value }) => [_id, value]));
}

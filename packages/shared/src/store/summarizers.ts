import type { Summarizer } from '../fleet/schema.ts';
import type { Store } from './connect.ts';
import { LIVE } from './runners.ts';

export async function announceSummarizer(
  store: Store,
  id: string,
  presence: Summarizer & { ttl_ms: number },
): Promise<void> {
  await store.summarizers.updateOne(
    { _id: id },
    { $set: presence, $currentDate: { seen_at: true } },
    { upsert: true },
  );
}

export async function removeSummarizer(store: Store, id: string): Promise<void> {
  await store.summarizers.deleteOne({ _id: id });
}

export function listLiveSummarizers(store: Store): Promise<Summarizer[]> {
  const projection = { _id: 0, name: 1, version: 1, started_at: 1 };
  return store.persist(() =>
    store.summarizers.find<Summarizer>(LIVE, { projection, sort: { started_at: -1 } }).toArray(),
  );
}

// Release 0.1 stored `needs_cleanup` as `untidy`, and `backoff_until` as `not_before`. Its services
// do without both: a newer API cleans up for them, and a job in Redis carries its own delay.
import type { Collections } from '../models.ts';
import type { Migration } from './migration.ts';

/** Small enough for one update to finish well within the connection's timeout. */
const BATCH = 1000;

export const nameBookkeeping: Migration = {
  number: 1,
  async run(collections) {
    // Release 0.1 has built this index already, unless the database is new.
    await collections.tasks.createIndex({ untidy: 1 }, { sparse: true });
    // Without it, each sweep would read every task that waits.
    await collections.tasks.createIndex({ not_before: 1 }, { sparse: true });
    await renameBoth(collections);
  },
  catchUp: renameBoth,
};

async function renameBoth(collections: Collections): Promise<void> {
  await rename(collections, 'untidy', 'needs_cleanup');
  await rename(collections, 'not_before', 'backoff_until');
}

async function rename({ tasks }: Collections, from: string, to: string): Promise<void> {
  const filter = { [from]: { $exists: true } };
  for (;;) {
    const batch = await tasks.find(filter, { projection: { _id: 1 }, limit: BATCH }).toArray();
    if (batch.length === 0) return;
    const ids = batch.map(({ _id }) => _id);
    await tasks.updateMany({ _id: { $in: ids } }, { $rename: { [from]: to } });
  }
}

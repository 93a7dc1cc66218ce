// These locks only prevent duplicate work, such as two APIs sweeping at once. A paused process can
// lose its lock without noticing, so whatever runs under one must be safe to run twice.
import type { Store } from './connect.ts';
import { isDuplicateKey } from './models.ts';

export interface Lock {
  name: string;
  holder: string;
  /** How long after its last renewal, by the database's clock, another may take it. */
  ttl_ms: number;
}

/** Takes the lock, or renews it. False if someone else has it. */
export async function holdLock(
  store: Pick<Store, 'locks'>,
  { name, holder, ttl_ms }: Lock,
): Promise<boolean> {
  const update = { $set: { holder, ttl_ms }, $currentDate: { renewed_at: true } } as const;
  try {
    await store.locks.updateOne({ _id: name, holder }, update, { upsert: true });
    return true;
  } catch (error) {
    if (!isDuplicateKey(error)) throw error;
    const lapsed = { $lt: [{ $add: ['$renewed_at', '$ttl_ms'] }, '$$NOW'] };
    return (await store.locks.updateOne({ _id: name, $expr: lapsed }, update)).matchedCount > 0;
  }
}

export async function releaseLock(
  store: Pick<Store, 'locks'>,
  { name, holder }: Lock,
): Promise<void> {
  await store.locks.deleteOne({ _id: name, holder });
}

// Brings the database up to date when a service starts. To add a migration, write a numbered file
// in this folder and append it to MIGRATIONS.
import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { SCHEMA_VERSION } from '../../task/record.ts';
import { UserError } from '../../util/errors.ts';
import { holdLock, type Lock, releaseLock } from '../locks.ts';
import type { Collections } from '../models.ts';
import { nameBookkeeping } from './001-name-bookkeeping.ts';
import type { Migration } from './migration.ts';

export const MIGRATIONS: Migration[] = [nameBookkeeping];

const STORE = { _id: 'store' };
/** How long the other services wait for one that was killed while migrating. */
const LOCK_MS = 10_000;
const POLL_MS = 100;

/** Refuses a database of a newer format. Of services that start together, one migrates and the rest wait. */
export async function migrate(collections: Collections, migrations = MIGRATIONS): Promise<void> {
  const lock: Lock = { name: 'migrations', holder: randomUUID(), ttl_ms: LOCK_MS };
  while ((await listPending(collections, migrations)).length > 0) {
    if (await holdLock(collections, lock)) return runPending(collections, migrations, lock);
    await sleep(POLL_MS);
  }
}

/** Converts what services of an older release have written since the migrations ran. */
export async function catchUpMigrations(collections: Collections): Promise<void> {
  for (const migration of MIGRATIONS) await migration.catchUp?.(collections);
}

async function listPending({ meta }: Collections, migrations: Migration[]): Promise<Migration[]> {
  const { schema_version = SCHEMA_VERSION, migrated = 0 } = (await meta.findOne(STORE)) ?? {};
  if (schema_version > SCHEMA_VERSION) {
    throw new UserError(
      `The database is in format ${schema_version}, and this Debrief reads up to ${SCHEMA_VERSION}. Upgrade Debrief on this machine.`,
    );
  }
  return migrations.filter(({ number }) => number > migrated);
}

async function runPending(
  collections: Collections,
  migrations: Migration[],
  lock: Lock,
): Promise<void> {
  // If a renewal fails, a second service may repeat the migration, which is safe.
  const renew = (): void => void holdLock(collections, lock).catch(() => {});
  const renewal = setInterval(renew, LOCK_MS / 4);
  try {
    // Listed again, since the last holder may have finished just before the lock was taken.
    for (const migration of await listPending(collections, migrations)) {
      await migration.run(collections);
      const $max = { migrated: migration.number, schema_version: SCHEMA_VERSION };
      await collections.meta.updateOne(STORE, { $max }, { upsert: true });
    }
  } finally {
    clearInterval(renewal);
    await releaseLock(collections, lock);
  }
}

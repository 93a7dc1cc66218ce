// The queries of the API's periodic sweep. Each has an index that leaves finished tasks out, so a
// pass costs no more as they pile up.
import type { mongo } from 'mongoose';
import { filesOf, filesOfResult, type TaskOutline, type TaskRecord } from '../task/record.ts';
import type { Store } from './connect.ts';
import { ROW, type Without } from './listing.ts';
import { keyOf, type TaskFilter, under } from './models.ts';
import { listRuns } from './runs.ts';

const PAGE = 200;
const OUTLINE: Without<TaskOutline> = { ...ROW, summary: 0, metadata: 0 };

/** Oldest first, so that jobs which are sent again keep their order. */
export function pageInState(
  store: Store,
  state: 'pending' | 'queued' | 'summarizing',
): AsyncGenerator<TaskOutline[]> {
  return pages(store, { state }, { sort: { position: 1 }, hint: { state: 1, position: -1 } });
}

export function pageChangedSince(store: Store, since: Date): AsyncGenerator<TaskOutline[]> {
  const updated_at = { $gte: since.toISOString(), $lte: store.now().toISOString() };
  return pages(store, { updated_at }, { hint: { updated_at: 1 } });
}

export function pageQueuedAmong(store: Store, ids: string[]): AsyncGenerator<TaskOutline[]> {
  return pages(store, { _id: { $in: ids }, state: 'queued' }, { hint: { _id: 1 } });
}

export function pageJudging(store: Store): AsyncGenerator<TaskOutline[]> {
  return pages(store, { 'judging.request': { $exists: true } });
}

export function pageNeedingCleanup(store: Store): AsyncGenerator<TaskOutline[]> {
  const filter = { needs_cleanup: { $exists: true }, lease_renewed_at: { $exists: false } };
  return pages(store, filter, { hint: { needs_cleanup: 1 } });
}

export function pagePendingOn(store: Store, parents: string[]): AsyncGenerator<TaskOutline[]> {
  const filter: TaskFilter = { depends_on: { $in: parents }, state: 'pending' };
  return pages(store, filter, { hint: { depends_on: 1 } });
}

/** A page of the tasks whose `not_before` has come. */
export function findDue(store: Store): Promise<TaskRecord[]> {
  const options = { sort: { awaits_time: 1, position: 1 }, limit: PAGE } as const;
  return store.tasks.find({ awaits_time: { $lte: store.now() } }, options).toArray();
}

/** The tasks that retention may expire. The caller still checks each with `canExpire`. */
export function pageEndedBefore(store: Store, time: Date): AsyncGenerator<TaskOutline[]> {
  const filter: TaskFilter = {
    updated_at: { $lt: time.toISOString() },
    expired_at: { $exists: false },
    run: { $exists: true },
    $or: [{ status: 'cancelled' }, { 'landing.state': { $in: ['merged', 'closed'] } }],
  };
  return pages(store, filter, { hint: { updated_at: 1 } });
}

/** Whether a task that has not started is still to be given a copy of this one's work. */
export async function isAwaitedAsStart(store: Store, id: string): Promise<boolean> {
  const filter: TaskFilter = { depends_on: id, start_from: id, state: 'pending' };
  return (await store.tasks.countDocuments(filter, { limit: 1, hint: { depends_on: 1 } })) > 0;
}

/** By the database's clock. It throws in an outage, after which runners get time to renew. */
export function findExpiredLeases(store: Store): Promise<TaskRecord[]> {
  const filter = {
    lease_renewed_at: { $exists: true },
    $expr: { $lt: [{ $add: ['$lease_renewed_at', '$run.lease_ms'] }, '$$NOW'] },
  };
  return store.tasks.find(filter, { limit: PAGE }).toArray();
}

/**
 * Deletes the files that the task's checkpoint no longer names, and output that a lost runner sent
 * too late. The task held no lease when it was read; a run that has started since is left alone.
 */
export async function cleanUpTask(store: Store, task: TaskOutline): Promise<void> {
  const { id, run, checkpoint, result, needs_cleanup } = task;
  const ofEndedRuns = { $gt: under(id).$gt, $lt: under(id, run?.number ?? 0).$lt };
  const kept = [...filesOf(checkpoint), ...filesOfResult(result)].map((file) => ({
    _id: under(file.id),
  }));
  await store.file_parts.deleteMany({ _id: ofEndedRuns, ...(kept.length > 0 && { $nor: kept }) });

  if (task.expired_at) await store.chunks.deleteMany({ _id: under(id) });
  for (const { number, reason, chunks = 0 } of await listRuns(store, task)) {
    if (reason !== 'runner_lost') continue;
    // The seal itself stays, to stop a runner that wakes up later.
    const pastSeal = { $gt: keyOf(id, number, chunks), $lt: under(id, number).$lt };
    await store.chunks.deleteMany({ _id: pastSeal });
  }
  await store.tasks.updateOne({ _id: id, needs_cleanup }, { $unset: { needs_cleanup: true } });
}

async function* pages(
  store: Store,
  filter: TaskFilter,
  options?: mongo.FindOptions,
): AsyncGenerator<TaskOutline[]> {
  const cursor = store.tasks.find(filter, { ...options, projection: OUTLINE, batchSize: PAGE });
  try {
    while (await cursor.hasNext()) yield cursor.readBufferedDocuments();
  } finally {
    await cursor.close();
  }
}

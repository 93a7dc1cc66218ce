// What the sweep looks for. Each query has an index that leaves finished tasks out.
import type { mongo } from 'mongoose';
import { filesOf, type TaskRecord } from '../task/record.ts';
import type { Store } from './connect.ts';
import { keyOf, type TaskFilter, under } from './models.ts';
import { listRuns } from './runs.ts';

const PAGE = 200;
const LONG_TEXTS = { instructions: 0, interactions: 0, summary: 0, metadata: 0, operations: 0 };

/** A task with its long texts left blank, which is enough for every event of the sweep. */
export type Outline = TaskRecord;

/** Oldest first, so that jobs which are sent again keep their order. */
export function pageInState(store: Store, state: 'pending' | 'queued'): AsyncGenerator<Outline[]> {
  return pages(store, { state }, { sort: { position: 1 }, hint: { state: 1, position: -1 } });
}

export function pageJudging(store: Store): AsyncGenerator<Outline[]> {
  return pages(store, { 'judging.request': { $exists: true } });
}

export function pageUntidy(store: Store): AsyncGenerator<Outline[]> {
  const filter = { untidy: { $exists: true }, lease_renewed_at: { $exists: false } };
  return pages(store, filter, { hint: { untidy: 1 } });
}

export function pagePendingOn(store: Store, parents: string[]): AsyncGenerator<Outline[]> {
  const filter: TaskFilter = { depends_on: { $in: parents }, state: 'pending' };
  return pages(store, filter, { hint: { depends_on: 1 } });
}

/** By the database's clock. It is not repeated, so that the caller learns of an outage. */
export async function findExpiredLeases(store: Store): Promise<Outline[]> {
  const filter = {
    lease_renewed_at: { $exists: true },
    $expr: { $lt: [{ $add: ['$lease_renewed_at', '$run.lease_ms'] }, '$$NOW'] },
  };
  const found = await store.tasks.find(filter, { projection: LONG_TEXTS, limit: PAGE }).toArray();
  return found.map(toOutline);
}

/** For a task that held no lease when it was read. A run that has started since is left alone. */
export async function tidyTask(store: Store, task: Outline): Promise<void> {
  const { id, run, checkpoint, untidy } = task;
  const ofEndedRuns = { $gt: under(id).$gt, $lt: under(id, run?.number ?? 0).$lt };
  const kept = filesOf(checkpoint).map((file) => ({ _id: under(file.id) }));
  await store.file_parts.deleteMany({ _id: ofEndedRuns, ...(kept.length > 0 && { $nor: kept }) });

  for (const { number, reason, chunks = 0 } of await listRuns(store, task)) {
    if (reason !== 'runner_lost') continue;
    // The seal itself stays, to stop a runner that wakes up later.
    const pastSeal = { $gt: keyOf(id, number, chunks), $lt: under(id, number).$lt };
    await store.chunks.deleteMany({ _id: pastSeal });
  }
  await store.tasks.updateOne({ _id: id, untidy }, { $unset: { untidy: true } });
}

async function* pages(
  store: Store,
  filter: TaskFilter,
  options?: mongo.FindOptions,
): AsyncGenerator<Outline[]> {
  const cursor = store.tasks.find(filter, { ...options, projection: LONG_TEXTS, batchSize: PAGE });
  try {
    while (await cursor.hasNext()) yield cursor.readBufferedDocuments().map(toOutline);
  } finally {
    await cursor.close();
  }
}

function toOutline(task: Omit<TaskRecord, 'instructions'>): Outline {
  return { ...task, instructions: '' };
}

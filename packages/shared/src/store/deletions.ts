// Deleting a task takes several writes. It is recorded in `deletions` first, so that the sweep can
// remove the task's runs, output and files if the API dies half-way.
import type { TaskRecord } from '../task/record.ts';
import type { Store } from './connect.ts';
import { under } from './models.ts';

const PAGE = 200;
/** Longer than a request can take. If the task still exists by then, its deletion was refused. */
const ABANDONED_MS = 5 * 60 * 1000;
/** A runner that was paused may write once more when it wakes, so the purge is repeated this long. */
const KEPT_MS = 7 * 24 * 3600 * 1000;

export async function findUnfinishedDependent(
  store: Store,
  id: string,
): Promise<string | undefined> {
  const dependent = await store.persist(() =>
    store.tasks.findOne(
      { depends_on: id, status: { $nin: ['done', 'cancelled'] } },
      { projection: { _id: 1 }, hint: { depends_on: 1 } },
    ),
  );
  return dependent?._id;
}

/**
 * False if the task has changed since it was read, or has gained a dependent. A deletion is
 * recorded before it looks for dependents, and a new task is stored before it calls
 * `findBeingDeleted`. So when the two race, at least one sees the other.
 */
export function deleteTask(
  store: Store,
  task: Pick<TaskRecord, 'id' | 'rev' | 'project'>,
): Promise<boolean> {
  const { id: _id, rev, project } = task;
  return store.persist(async () => {
    const now = store.now();
    await store.deletions.updateOne(
      { _id },
      { $set: { at: now, due: now, project } },
      { upsert: true },
    );
    if (!(await findUnfinishedDependent(store, _id))) await store.tasks.deleteOne({ _id, rev });
    if (await purgeIfGone(store, _id)) return true;
    await store.deletions.deleteOne({ _id, at: now });
    return false;
  });
}

/** One of these tasks that is gone, or is about to be. */
export async function findBeingDeleted(store: Store, ids: string[]): Promise<string | undefined> {
  const recent = { _id: { $in: ids }, at: { $gt: new Date(store.now().getTime() - ABANDONED_MS) } };
  return (await store.persist(() => store.deletions.findOne(recent)))?._id;
}

/** Task ids. A deletion that is under way is listed too, though its task may yet stay. */
export async function listDeletionsSince(store: Store, since: Date): Promise<string[]> {
  const found = await store.persist(() => store.deletions.find({ at: { $gte: since } }).toArray());
  return found.map(({ _id }) => _id);
}

/** By task id. It decides who may be told of each deletion. */
export async function getProjectsOfDeleted(
  store: Store,
  ids: string[],
): Promise<Map<string, string | undefined>> {
  const found = await store.persist(() => store.deletions.find({ _id: { $in: ids } }).toArray());
  return new Map(found.map(({ _id, project }) => [_id, project]));
}

/** Purges one page of deletions. One that is a minute old is purged again at 2, 4, 8… minutes. */
export async function finishDeletions(store: Store): Promise<void> {
  const now = store.now().getTime();
  const due = store.deletions.find({ due: { $lte: new Date(now) } }, { limit: PAGE });
  for (const { _id, at } of await due.toArray()) {
    const age = now - at.getTime();
    const gone = await purgeIfGone(store, _id);
    if (age > (gone ? KEPT_MS : ABANDONED_MS)) await store.deletions.deleteOne({ _id, at });
    else await store.deletions.updateOne({ _id, at }, { $set: { due: new Date(now + age) } });
  }
}

async function purgeIfGone(store: Store, id: string): Promise<boolean> {
  if (await store.tasks.findOne({ _id: id }, { projection: { _id: 1 } })) return false;
  const owned = { _id: under(id) };
  await Promise.all([
    store.runs.deleteMany(owned),
    store.chunks.deleteMany(owned),
    store.file_parts.deleteMany(owned),
    store.search_terms.deleteOne({ _id: id }),
  ]);
  return true;
}

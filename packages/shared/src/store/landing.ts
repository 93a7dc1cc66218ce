// The queries behind merges, and behind watching targets and pull requests. Each has an index.
import type { ForgeNotes, Merging } from '../task/landing.ts';
import type { TaskRecord } from '../task/record.ts';
import type { Store } from './connect.ts';
import type { TaskFilter } from './models.ts';

const UNMERGED: TaskFilter = { 'landing.state': { $in: ['ready', 'conflicts', 'merging'] } };

const WATCHED = ['id', 'repo', 'git', 'landing', 'fetch_url', 'checkpoint'] as const;
export type Watched = Pick<TaskRecord, (typeof WATCHED)[number]>;

const PULLING = ['id', 'rev', 'status', 'repo', 'git', 'merge', 'pull', 'forge_notes'] as const;
export type Pulling = Pick<TaskRecord, (typeof PULLING)[number]>;

export function listMerging(store: Store): Promise<Merging[]> {
  const fields = ['id', 'status', 'repo', 'git', 'merge', 'merge_turn'] as const;
  return list(store, { 'landing.state': 'merging' }, fields);
}

/** The tasks whose work lies still, unmerged. A merge that is under way looks at the target itself. */
export function listWatched(store: Store): Promise<Watched[]> {
  const filter: TaskFilter = { ...UNMERGED, status: { $ne: 'working' }, merge: { $exists: false } };
  return list(store, filter, WATCHED);
}

/** The tasks that have an open pull request, or are owed one. With `ids`, only those among them. */
export function listPulling(store: Store, ids?: string[]): Promise<Pulling[]> {
  const $or = [{ ...UNMERGED, 'repo.pull_request': true }, { 'pull.owed': { $exists: true } }];
  return list(store, { $or, ...(ids && { _id: { $in: ids } }) }, PULLING);
}

export async function saveForgeNotes(store: Store, id: string, notes: ForgeNotes): Promise<void> {
  await store.persist(() => store.tasks.updateOne({ _id: id }, { $set: { forge_notes: notes } }));
}

function list<Field extends keyof TaskRecord>(
  store: Store,
  filter: TaskFilter,
  fields: readonly Field[],
): Promise<Pick<TaskRecord, Field>[]> {
  const projection = Object.fromEntries(fields.map((field) => [field, 1]));
  return store.persist(() => store.tasks.find(filter, { projection }).toArray());
}

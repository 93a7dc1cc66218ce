// The queries behind the API's lists, counts and change feed. Each has an index.
import type { Scope } from '../project/access.ts';
import type { RowRecord, TaskRecord } from '../task/record.ts';
import type { Stats } from '../task/replies.ts';
import { type Status, statusSchema } from '../task/schema.ts';
import { type DependencyStatus, dependencyStatus } from '../task/status.ts';
import type { Store } from './connect.ts';
import { conditionsOf, type Filters } from './filters.ts';
import type { TaskFilter } from './models.ts';
import { within } from './scope.ts';
import { searchFilter } from './search.ts';

/** The projection that reads a task as `View`. It must name exactly the fields that `View` lacks. */
export type Without<View> = Record<Exclude<keyof TaskRecord, keyof View>, 0>;

export interface Selection extends Filters {
  /** The position of the last row of the page before. */
  before?: string;
  limit: number;
  /** Lets every queued or summarizing task pass the filter on `state_reason`. */
  orWaiting?: boolean;
}

export const ROW: Without<RowRecord> = {
  instructions: 0,
  interactions: 0,
  result_schema: 0,
  history: 0,
  follow_up_keys: 0,
  operations: 0,
};

/** For each status. The tasks that need a person are seldom this many, so their counts stay exact. */
const TASKS_READ_FOR_A_COUNT = 10_000;
const TAGS_SHOWN = 200;
const TASKS_SEARCHED_FOR_TAGS = 2000;

/** Newest first. */
export async function listRows(
  store: Store,
  scope: Scope,
  selection: Selection,
): Promise<RowRecord[]> {
  const { before, limit, orWaiting, state_reason = [] } = selection;
  const search = await searchOf(store, selection);
  const filter: TaskFilter = {
    ...matching(orWaiting ? { ...selection, state_reason: undefined } : selection, search),
    ...(orWaiting && {
      $or: [{ state_reason: { $in: state_reason } }, { state: { $in: ['queued', 'summarizing'] } }],
    }),
    ...(before && { position: { $lt: before } }),
  };
  return store.persist(() =>
    store.tasks
      .find(within(scope, filter))
      .sort({ position: -1 })
      .limit(limit)
      .project<RowRecord>(ROW)
      .toArray(),
  );
}

async function searchOf(store: Store, { q }: Filters): Promise<TaskFilter> {
  return q ? searchFilter(store, q) : {};
}

function matching(filters: Filters, search: TaskFilter): TaskFilter {
  const { id_prefix } = filters;
  return {
    $and: [search, ...conditionsOf(filters)],
    // "g" is the character after the last hexadecimal digit.
    ...(id_prefix && { _id: { $gte: id_prefix, $lt: `${id_prefix}g` } }),
  };
}

export function getRows(store: Store, ids: string[]): Promise<RowRecord[]> {
  return store.persist(() =>
    store.tasks
      .find({ _id: { $in: ids } })
      .project<RowRecord>(ROW)
      .toArray(),
  );
}

/** By id. A task that does not exist is left out. */
export async function getStatuses(
  store: Store,
  ids: string[],
): Promise<Map<string, DependencyStatus>> {
  const projection = { status: 1, pin: 1, model_failures: 1, judging: 1 };
  const found = await store.persist(() =>
    store.tasks.find({ _id: { $in: ids } }, { projection }).toArray(),
  );
  return new Map(found.map((task) => [task._id, dependencyStatus(task)]));
}

export function getRevisions(store: Store, ids: string[]): Promise<Map<string, number>> {
  return readRevisions(store, { _id: { $in: ids } });
}

export function getRevisionsSince(store: Store, since: Date): Promise<Map<string, number>> {
  return readRevisions(store, { updated_at: { $gte: since.toISOString() } });
}

export async function findByIdempotencyKey(
  store: Store,
  key: string,
): Promise<TaskRecord | undefined> {
  return (await store.persist(() => store.tasks.findOne({ 'idempotency.key': key }))) ?? undefined;
}

/** One count for each status, since a `$group` would fetch what the index can count alone. */
export async function countByStatus(
  store: Store,
  scope: Scope,
  filters: Filters = {},
): Promise<Omit<Stats, 'tags'>> {
  const search = await searchOf(store, filters);
  // No index narrows a search for a word such as "the", so an exact count would read every task.
  const bounded = Boolean(filters.q) && search._id === undefined;
  const found = await Promise.all(
    statusSchema.options.map(async (status) => {
      const older = bounded ? await findFirstUnread(store, within(scope, { status })) : undefined;
      const newer = older && { position: { $gt: older } };
      const filter = within(scope, { ...matching(filters, search), status, ...newer });
      const count = await store.persist(() => store.tasks.countDocuments(filter));
      return { status, count, older };
    }),
  );
  const counts = Object.fromEntries(found.map(({ status, count }) => [status, count]));
  const at_least = found.filter(({ older }) => older).map(({ status }) => status);
  return { counts: counts as Record<Status, number>, ...(at_least.length > 0 && { at_least }) };
}

/** The position of the newest task that a bounded count leaves out. It reads only an index. */
async function findFirstUnread(store: Store, filter: TaskFilter): Promise<string | undefined> {
  const first = await store.persist(() =>
    store.tasks.findOne(filter, {
      projection: { _id: 0, position: 1 },
      sort: { position: -1 },
      skip: TASKS_READ_FOR_A_COUNT,
    }),
  );
  return first?.position;
}

/** The commonest tags of the latest tasks, in alphabetical order. */
export async function listRecentTags(store: Store, scope: Scope): Promise<string[]> {
  const pipeline = [
    { $match: within(scope) },
    { $sort: { position: -1 } },
    { $limit: TASKS_SEARCHED_FOR_TAGS },
    { $unwind: '$tags' },
    { $sortByCount: '$tags' },
    { $limit: TAGS_SHOWN },
    { $sort: { _id: 1 } },
  ];
  const tags = await store.persist(() =>
    store.tasks.aggregate<{ _id: string }>(pipeline).toArray(),
  );
  return tags.map(({ _id }) => _id);
}

async function readRevisions(store: Store, filter: TaskFilter): Promise<Map<string, number>> {
  const found = await store.persist(() =>
    store.tasks.find(filter, { projection: { rev: 1 } }).toArray(),
  );
  return new Map(found.map(({ _id, rev }) => [_id, rev]));
}

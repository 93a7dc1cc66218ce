// A task's `notice` is the part of its outbox that is for people. It is written with the change of
// status, and replaced by the next one, so nobody is called to a question that has been answered.
import type { TaskRecord } from '../task/record.ts';
import type { Status } from '../task/schema.ts';
import type { Store } from './connect.ts';
import type { TaskFilter } from './models.ts';

export type Noticed = Required<Pick<TaskRecord, 'id' | 'notice'>>;

export interface Audience {
  /** Identifies one channel, such as an ntfy topic. */
  key: string;
  statuses: Status[];
  since: Date;
}

/** Oldest first. */
export function findUntold(store: Store, { key, statuses, since }: Audience): Promise<Noticed[]> {
  const untold: TaskFilter = {
    status: { $in: statuses },
    'notice.at': { $gte: since },
    'notice.told': { $ne: key },
  };
  return store.persist(() =>
    store.tasks
      .find(untold, { hint: { status: 1, 'notice.at': 1 } })
      .project<Noticed>({ id: 1, notice: 1 })
      .sort({ 'notice.at': 1 })
      .toArray(),
  );
}

/** Once every one of `allKeys` has been told, the notice goes. None of this raises `rev`. */
export async function markTold(
  store: Store,
  tasks: Noticed[],
  key: string,
  allKeys: string[],
): Promise<void> {
  const marks = tasks.map(({ id, notice }) => ({
    updateOne: {
      filter: { _id: id, 'notice.rev': notice.rev },
      update: { $addToSet: { 'notice.told': key } },
    },
  }));
  await store.persist(() => store.tasks.bulkWrite(marks, { ordered: false }));
  const toldToAll = { _id: { $in: tasks.map(({ id }) => id) }, 'notice.told': { $all: allKeys } };
  await store.persist(() => store.tasks.updateMany(toldToAll, { $unset: { notice: true } }));
}

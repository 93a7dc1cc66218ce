// Where each schedule has got to. Every write names the `step` that it read, so of two APIs one wins.
import { randomUUID } from 'node:crypto';
import type { Project } from '../project/schema.ts';
import type { Store } from './connect.ts';
import { isDuplicateKey } from './models.ts';
import type { ScheduleState } from './schemas/collections.ts';

export type StoredSchedule = ScheduleState & { _id: string };
type Progress = Omit<ScheduleState, 'step'>;

export function listScheduleStates(store: Store): Promise<StoredSchedule[]> {
  return store.persist(() => store.schedules.find().toArray());
}

/** Without their tasks, which can be long. */
export function listScheduledProjects(
  store: Store,
): Promise<Pick<Project, 'name' | 'schedules'>[]> {
  const projection = { name: 1, 'schedules.name': 1, 'schedules.cron': 1, 'schedules.timezone': 1 };
  return store.persist(() =>
    store.projects.find({ 'schedules.0': { $exists: true } }, { projection }).toArray(),
  );
}

export async function insertScheduleState(
  store: Store,
  _id: string,
  state: Progress,
): Promise<void> {
  await store
    .persist(() => store.schedules.insertOne({ _id, ...state, step: randomUUID() }))
    .catch((error: unknown) => {
      if (!isDuplicateKey(error)) throw error;
    });
}

/** Returns the new state, or nothing if another API has moved it on. */
export async function moveSchedule(
  store: Store,
  { _id, ...read }: StoredSchedule,
  changes: Partial<Progress>,
): Promise<StoredSchedule | undefined> {
  const state = { ...read, ...changes, step: randomUUID() };
  const { matchedCount } = await store.persist(() =>
    store.schedules.replaceOne({ _id, step: read.step }, state),
  );
  return matchedCount > 0 ? { _id, ...state } : undefined;
}

export async function deleteScheduleState(
  store: Store,
  { _id, step }: StoredSchedule,
): Promise<void> {
  await store.persist(() => store.schedules.deleteOne({ _id, step }));
}

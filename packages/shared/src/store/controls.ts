// What operators have switched off: the whole fleet, or one runner. It is kept here and not in
// Redis, so that it outlasts a wipe and comes back with a backup.
import type { Pause } from '../fleet/schema.ts';
import type { Store } from './connect.ts';
import { keyOf, under } from './models.ts';

const PAUSE = 'pause';
const DRAIN = 'drain';

export async function getPause(store: Store): Promise<Pause | undefined> {
  const found = store.persist(() =>
    store.controls.findOne<Pause>({ _id: PAUSE }, { projection: { _id: 0 } }),
  );
  return (await found) ?? undefined;
}

export function setPause(store: Store, by: string, reason?: string): Promise<Pause> {
  return switchOff(store, PAUSE, by, reason);
}

export async function deletePause(store: Store): Promise<void> {
  await store.persist(() => store.controls.deleteOne({ _id: PAUSE }));
}

/** By name, so that a runner which is restarted under its name stays drained until it is resumed. */
export async function setDrain(store: Store, runner: string, by: string): Promise<void> {
  await switchOff(store, keyOf(DRAIN, runner), by);
}

/** False if the runner was not drained. */
export async function deleteDrain(store: Store, runner: string): Promise<boolean> {
  const drained = await isDrained(store, runner);
  await store.persist(() => store.controls.deleteOne({ _id: keyOf(DRAIN, runner) }));
  return drained;
}

export async function listDrainedRunners(store: Store): Promise<string[]> {
  const ids = await store.persist(() => store.controls.distinct('_id', { _id: under(DRAIN) }));
  return ids.map((id) => id.slice(keyOf(DRAIN, '').length));
}

export function isDrained(store: Store, runner: string): Promise<boolean> {
  return isAnyOff(store, [keyOf(DRAIN, runner)]);
}

/** Asked before every claim, so it is one query. */
export function isPausedOrDrained(store: Store, runner: string): Promise<boolean> {
  return isAnyOff(store, [PAUSE, keyOf(DRAIN, runner)]);
}

async function isAnyOff(store: Store, ids: string[]): Promise<boolean> {
  return (await store.persist(() => store.controls.findOne({ _id: { $in: ids } }))) !== null;
}

async function switchOff(store: Store, _id: string, by: string, reason?: string): Promise<Pause> {
  const control = { at: store.now().toISOString(), by, reason };
  await store.persist(() => store.controls.replaceOne({ _id }, control, { upsert: true }));
  return control;
}

// What operators have switched off: the whole fleet, or one runner. It is kept here and not in
// Redis, so that it outlasts a wipe and comes back with a backup.
import type { Pause } from '../fleet/schema.ts';
import type { Store } from './connect.ts';
import { keyOf, under } from './models.ts';

const PAUSE = 'pause';
const DRAIN = 'drain';

export function getPause(store: Store): Promise<Pause | undefined> {
  return getControl(store, PAUSE);
}

export function setPause(store: Store, by: string, reason?: string): Promise<Pause> {
  return switchOff(store, PAUSE, by, reason);
}

export async function deletePause(store: Store): Promise<void> {
  await store.persist(() => store.controls.deleteOne({ _id: PAUSE }));
}

/** By name, so that a runner which is restarted under its name stays drained until it is resumed. */
export function setDrain(store: Store, runner: string, by: string): Promise<Pause> {
  return switchOff(store, keyOf(DRAIN, runner), by);
}

/** False if the runner was not drained. */
export async function deleteDrain(store: Store, runner: string): Promise<boolean> {
  const drain = await getDrain(store, runner);
  await store.persist(() => store.controls.deleteOne({ _id: keyOf(DRAIN, runner) }));
  return drain !== undefined;
}

export async function listDrainedRunners(store: Store): Promise<string[]> {
  const ids = await store.persist(() => store.controls.distinct('_id', { _id: under(DRAIN) }));
  return ids.map((id) => id.slice(keyOf(DRAIN, '').length));
}

export function getDrain(store: Store, runner: string): Promise<Pause | undefined> {
  return getControl(store, keyOf(DRAIN, runner));
}

/** Asked before every claim, so it is one query. */
export async function isPausedOrDrained(store: Store, runner: string): Promise<boolean> {
  const ids = [PAUSE, keyOf(DRAIN, runner)];
  return (await store.persist(() => store.controls.findOne({ _id: { $in: ids } }))) !== null;
}

async function getControl(store: Store, _id: string): Promise<Pause | undefined> {
  const found = store.persist(() =>
    store.controls.findOne<Pause>({ _id }, { projection: { _id: 0 } }),
  );
  return (await found) ?? undefined;
}

async function switchOff(store: Store, _id: string, by: string, reason?: string): Promise<Pause> {
  const control = { at: store.now().toISOString(), by, reason };
  await store.persist(() => store.controls.replaceOne({ _id }, control, { upsert: true }));
  return control;
}

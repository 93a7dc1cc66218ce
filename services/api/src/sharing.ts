// Two ways for many requests to share one read.
import { setTimeout as sleep } from 'node:timers/promises';

const PAUSE_FACTOR = 3;
const MAX_PAUSE_MS = 2000;

export interface Cached<Value> {
  get(): Promise<Value>;
  /** Reads anew, whatever is cached. */
  refresh(): Promise<Value>;
  clear(): void;
}

export function cached<Value>(maxAgeMs: number, read: () => Promise<Value>): Cached<Value> {
  let latest: { value: Promise<Value>; at: number } | undefined;
  const clear = (): void => {
    latest = undefined;
  };
  const refresh = (): Promise<Value> => {
    latest = { value: read(), at: performance.now() };
    latest.value.catch(clear);
    return latest.value;
  };
  const get = (): Promise<Value> =>
    latest && performance.now() - latest.at < maxAgeMs ? latest.value : refresh();
  return { get, refresh, clear };
}

/**
 * Callers share the next read to start, so none is given a value from before its call. The longer
 * a read takes, the longer the pause after it, which bounds its share of the database's time.
 */
export function paced<Value>(read: () => Promise<Value>): () => Promise<Value> {
  let next: Promise<Value> | undefined;
  let rested: Promise<unknown> = Promise.resolve();

  function start(): Promise<Value> {
    next = undefined;
    const startedAt = performance.now();
    const value = read();
    const pause = (): Promise<void> =>
      sleep(Math.min((performance.now() - startedAt) * PAUSE_FACTOR, MAX_PAUSE_MS));
    rested = value.then(pause, () => {});
    return value;
  }
  return () => (next ??= rested.then(start));
}

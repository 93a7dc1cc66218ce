// Two ways for many requests to share one read.
import { setTimeout as sleep } from 'node:timers/promises';
import { shareReads } from '@debrief/shared/util';
import { LRUCache } from 'lru-cache';

const KEY = 'value';
const PAUSE_FACTOR = 3;
const MAX_PAUSE_MS = 2000;

export interface Cached<Value> {
  get(): Promise<Value>;
  /** Reads anew, whatever is cached. */
  refresh(): Promise<Value>;
  clear(): void;
}

export function cached<Value>(maxAgeMs: number, read: () => Promise<Value>): Cached<Value> {
  // It keeps the promise itself. With `fetchMethod`, `clear` would reject a read that is under way.
  const cache: LRUCache<typeof KEY, Promise<Value>> = new LRUCache({
    max: 1,
    ttl: maxAgeMs,
    memoMethod: () => {
      const value = read();
      value.catch(() => cache.clear());
      return value;
    },
  });
  return {
    get: () => cache.memo(KEY),
    refresh: () => cache.memo(KEY, { forceRefresh: true }),
    clear: () => cache.clear(),
  };
}

/**
 * For a costly read that must be fresh, such as the counts after a task is created. Callers wait
 * for the next read, and share it. A read of 100 ms is followed by a pause of 300 ms, which leaves
 * MongoDB most of its time however many pages are open.
 */
export function throttled<Value>(read: () => Promise<Value>): () => Promise<Value> {
  return shareReads(read, (tookMs) => sleep(Math.min(tookMs * PAUSE_FACTOR, MAX_PAUSE_MS)));
}

// A browser allows six connections to a host, over all its tabs, and a tab streams on up to two.
// So only the tabs used last may stream. Web Locks would do, but plain HTTP does not have them.
import { useSyncExternalStore } from 'react';
import { createStore } from './store.ts';

const STREAMING_TABS = 2;

interface Notice {
  tab: number;
  /** Absent when the tab leaves. */
  usedAt?: number;
}

const channel = new BroadcastChannel('debrief-tabs');
const thisTab = Math.random();
const usedSince = new Set<number>();
const mayStream = createStore(false);
let usedAt: number | undefined;

function announce(at: number | undefined): void {
  usedAt = at;
  usedSince.clear();
  channel.postMessage({ tab: thisTab, usedAt } satisfies Notice);
  decide();
}

function decide(): void {
  mayStream.set(usedAt !== undefined && usedSince.size < STREAMING_TABS);
}

function claim(): void {
  announce(Date.now());
}

function leave(): void {
  announce(undefined);
}

channel.addEventListener('message', ({ data }: MessageEvent<Notice>) => {
  if (data.usedAt !== undefined && data.usedAt >= (usedAt ?? 0)) usedSince.add(data.tab);
  else usedSince.delete(data.tab);
  decide();
});
for (const use of ['pageshow', 'focus', 'pointerdown']) window.addEventListener(use, claim);
document.addEventListener('visibilitychange', () => document.hidden || claim());
window.addEventListener('pagehide', leave);
// A frozen tab cannot hear that another wants to stream, and would keep its connections.
document.addEventListener('freeze', leave);
claim();

export function useMayStream(): boolean {
  return useSyncExternalStore(mayStream.subscribe, mayStream.get);
}

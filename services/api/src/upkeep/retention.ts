// Expires the tasks that have been merged, closed or cancelled for `DEBRIEF_RETAIN_DAYS`.
import { advanceOutline, type Backend, type Service } from '@debrief/shared/service';
import { cleanUpTask, isAwaitedAsStart, pageEndedBefore } from '@debrief/shared/store';
import { canExpire } from '@debrief/shared/task';
import { every } from '@debrief/shared/util';
import { logFailure } from '../log-failure.ts';

const HOUR_MS = 3600 * 1000;
/** A pass looks at every old task, so it rests this many times as long as it took, an hour at most. */
const REST = 20;

/** It needs no lock: if two APIs find one task, one changes it. */
export function startRetention(backend: Backend, days: number, intervalMs: number): Service {
  const { store } = backend;
  let nextAt = 0;
  let stopped = false;

  async function pass(): Promise<void> {
    if (performance.now() < nextAt) return;
    let readingMs = 0;
    let since = performance.now();
    const cutoff = new Date(store.now().getTime() - days * 24 * HOUR_MS);
    for await (const page of pageEndedBefore(store, cutoff)) {
      readingMs += performance.now() - since;
      for (const task of page.filter(canExpire)) {
        if (stopped) return;
        if (await isAwaitedAsStart(store, task.id)) continue;
        const saved = await advanceOutline(backend, task, { type: 'expired' });
        if (saved && !saved.refusal) await cleanUpTask(store, saved.task);
      }
      since = performance.now();
    }
    readingMs += performance.now() - since;
    nextAt = performance.now() + Math.min(readingMs * REST, HOUR_MS);
  }

  const loop = every(intervalMs, pass, logFailure(backend.log, 'retention'));
  return {
    stop() {
      stopped = true;
      return loop.stop();
    },
  };
}

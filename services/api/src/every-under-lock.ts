import { randomUUID } from 'node:crypto';
import type { Backend } from '@debrief/shared/service';
import { holdLock, type Lock, releaseLock } from '@debrief/shared/store';
import { every, type Loop } from '@debrief/shared/util';
import { logFailure } from './log-failure.ts';

/**
 * Repeats `work` in whichever API process takes the lock of that name. The work yields after each
 * page, for the lock to be renewed.
 */
export function everyUnderLock(
  { store, log }: Backend,
  { name, intervalMs }: { name: string; intervalMs: number },
  work: () => AsyncGenerator<void>,
): Loop {
  // If the holder dies, its lock expires in time for the next pass.
  const lock: Lock = { name, holder: randomUUID(), ttl_ms: intervalMs };
  let stopped = false;

  async function pass(): Promise<void> {
    if (!(await holdLock(store, lock))) return log.debug({ name }, 'another process is sweeping');
    const startedAt = performance.now();
    let renewedAt = startedAt;
    try {
      for await (const _ of work()) {
        if (stopped) return;
        if (performance.now() - renewedAt < intervalMs / 3) continue;
        renewedAt = performance.now();
        if (!(await holdLock(store, lock))) return;
      }
      log.debug(
        { ms: performance.now() - startedAt },
        name === 'sweep' ? 'swept' : `swept the ${name}`,
      );
    } finally {
      await releaseLock(store, lock);
    }
  }

  const loop = every(intervalMs, pass, logFailure(log, `the ${name}`));
  return {
    nudge: () => loop.nudge(),
    stop() {
      stopped = true;
      return loop.stop();
    },
  };
}

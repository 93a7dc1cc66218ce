import { setTimeout as sleep } from 'node:timers/promises';

// A probe through the API costs three processes some CPU, and polling at a fixed pace took a third
// of a core for each waiter. So the pause is ten times what the probe took: short for a look at a
// variable, and longer for a request, or when the machine is busy.
const pauseAfter = (probeMs: number) => Math.min(Math.max(10 * probeMs, 40), 500);

/** Polls until `probe` gives something truthy. A probe that throws counts as "not yet". */
export async function until<T>(
  what: string,
  probe: () => T | Promise<T>,
  timeoutMs = 300_000,
): Promise<Exclude<NonNullable<T>, false>> {
  const deadline = Date.now() + timeoutMs;
  let cause: unknown;
  while (Date.now() < deadline) {
    const startedAt = performance.now();
    try {
      const found = await probe();
      if (found) return found as Exclude<NonNullable<T>, false>;
    } catch (error) {
      cause = error;
    }
    await sleep(pauseAfter(performance.now() - startedAt));
  }
  throw new Error(`Gave up waiting for ${what}`, { cause });
}

import { setTimeout as sleep } from 'node:timers/promises';

type Probe<T> = () => T | Promise<T>;

const HUNG_MS = 300_000;

// A probe through the API costs three processes some CPU, and polling at a fixed pace took a third
// of a core for each waiter. So the pause is ten times what the probe took: short for a look at a
// variable, and longer for a request, or when the machine is busy.
const pauseAfter = (probeMs: number) => Math.min(Math.max(10 * probeMs, 40), 500);

/** Polls until `probe` gives something truthy. A probe that throws counts as "not yet". */
export function until<T>(what: string, probe: Probe<T>, timeoutMs = HUNG_MS) {
  return poll(what, probe, timeoutMs, pauseAfter);
}

/** As `until`, but never slower than every 40 ms: for a fault that must strike in mid-work. */
export function asSoonAs<T>(what: string, probe: Probe<T>, timeoutMs = HUNG_MS) {
  return poll(what, probe, timeoutMs, () => 40);
}

async function poll<T>(
  what: string,
  probe: Probe<T>,
  timeoutMs: number,
  pause: (probeMs: number) => number,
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
    await sleep(pause(performance.now() - startedAt));
  }
  throw new Error(`Gave up waiting for ${what}`, { cause });
}

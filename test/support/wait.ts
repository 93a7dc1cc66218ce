import { setTimeout as sleep } from 'node:timers/promises';

/** Polls until `probe` gives something truthy. A probe that throws counts as "not yet". */
export async function until<T>(
  what: string,
  probe: () => T | Promise<T>,
  timeoutMs = 150_000,
): Promise<Exclude<NonNullable<T>, false>> {
  const deadline = Date.now() + timeoutMs;
  let cause: unknown;
  while (Date.now() < deadline) {
    try {
      const found = await probe();
      if (found) return found as Exclude<NonNullable<T>, false>;
    } catch (error) {
      cause = error;
    }
    await sleep(40);
  }
  throw new Error(`Gave up waiting for ${what}`, { cause });
}

import { setTimeout as sleep } from 'node:timers/promises';

/** Waits for `work`, but gives `undefined` after `ms`. The work itself goes on. */
export function atMost<Value>(ms: number, work: Promise<Value>): Promise<Value | undefined> {
  return Promise.race([work, sleep(ms, undefined, { ref: false })]);
}

// A machine's clock may be hours out. Times that another machine will act on, such as when a
// webhook is due or a hold ends, are therefore taken from MongoDB's.
import { every } from '../util/every.ts';

const RESYNC_MS = 10_000;
/** A clock that is this close is left alone, so that its times never step back by a little. */
const TOLERANCE_MS = 1000;

export interface Clock {
  now: () => Date;
  stop: () => void;
}

export async function followClock(readTime: () => Promise<Date>): Promise<Clock> {
  let offsetMs = 0;

  async function sync(): Promise<void> {
    const sentAt = Date.now();
    const time = (await readTime()).getTime();
    const [least, most] = [time - Date.now(), time - sentAt];
    // The server read its clock at some point of the round trip, so a slow reply proves little.
    const fits = offsetMs > least - TOLERANCE_MS && offsetMs < most + TOLERANCE_MS;
    if (!fits) offsetMs = Math.round((least + most) / 2);
  }

  await sync();
  // While MongoDB is away, the last offset serves.
  const loop = every(RESYNC_MS, sync, () => {}, { atOnce: false });
  return { now: () => new Date(Date.now() + offsetMs), stop: () => void loop.stop() };
}

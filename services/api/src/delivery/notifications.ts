// Tells people of the tasks that have come to need them. Each channel has a loop of its own, so a
// dead one delays no other, and no task waits for any.
import { createHash, randomUUID } from 'node:crypto';
import type { Backend, Service } from '@debrief/shared/service';
import {
  findUntold,
  getRows,
  holdLock,
  markTold,
  type Noticed,
  releaseLock,
} from '@debrief/shared/store';
import type { Status } from '@debrief/shared/task';
import { every } from '@debrief/shared/util';
import { logFailure } from '../log-failure.ts';
import { MAX_AGE_MS, retryDelayMs } from './contract.ts';
import { type Channel, composeMessage, SERVICES, TASKS_NAMED } from './messages.ts';
import { type Failure, send, TIMEOUT_MS } from './post.ts';

const POLL_MS = 1000;
/** A message waits until no task has joined it for this long. It is also ntfy's steady rate. */
const QUIET_MS = 5000;
const LONGEST_GATHERING_MS = 60_000;
const LONGEST_BACKOFF_MS = 5 * 60 * 1000;
const SENDING_MS = TIMEOUT_MS + 5000;

export interface Subscription {
  channels: Channel[];
  statuses: Status[];
}

export function startNotifications(
  backend: Backend,
  { channels, statuses }: Subscription,
  publicUrl: string,
): Service {
  const { store, log } = backend;
  const stopping = new AbortController();
  const byKey = new Map(channels.map((channel) => [keyOf(channel), channel]));

  function serve(key: string, { service, url }: Channel): Service {
    const lock = { name: `notify/${key}`, holder: randomUUID(), ttl_ms: SENDING_MS };
    const findDue = async (): Promise<Noticed[]> => {
      const now = store.now().getTime();
      const untold = await findUntold(store, { key, statuses, since: new Date(now - MAX_AGE_MS) });
      return isGathered(untold, now) ? untold : [];
    };
    let failures = 0;
    let nextAt = 0;

    async function tell(tasks: Noticed[]): Promise<Failure | undefined> {
      const ids = tasks.slice(0, TASKS_NAMED).map(({ id }) => id);
      const named = (await getRows(store, ids)).toSorted(
        (a, b) => ids.indexOf(a.id) - ids.indexOf(b.id),
      );
      const request = SERVICES[service](composeMessage(named, tasks.length, publicUrl));
      const failure = await send(url, request, stopping.signal);
      if (!failure) await markTold(store, tasks, key, [...byKey.keys()]);
      return failure;
    }

    async function pass(): Promise<void> {
      if (performance.now() < nextAt || (await findDue()).length === 0) return;
      if (!(await holdLock(store, lock))) return;
      // Again, since another API may have sent them just before it let go of the lock.
      const tasks = await findDue();
      const failure = tasks.length > 0 ? await tell(tasks) : undefined;
      failures = failure ? failures + 1 : 0;
      if (failure && !stopping.signal.aborted) {
        const { cause } = failure;
        log.warn(
          { to: service, failures, cause },
          'a notification failed, and will be sent again. Check DEBRIEF_NOTIFY_URL',
        );
      }
      // The lock is kept meanwhile, so that the other APIs leave the receiver alone too.
      const restMs = failure ? backoffMs(failure, failures) : QUIET_MS;
      nextAt = performance.now() + restMs;
      await holdLock(store, { ...lock, ttl_ms: restMs });
    }

    const loop = every(POLL_MS, pass, logFailure(log, 'sending notifications'));
    return {
      async stop() {
        await loop.stop();
        // If MongoDB is away, the lock lapses by itself.
        await releaseLock(store, lock).catch(() => {});
      },
    };
  }

  const loops = [...byKey].map(([key, channel]) => serve(key, channel));
  return {
    async stop() {
      stopping.abort();
      await Promise.all(loops.map((loop) => loop.stop()));
    },
  };
}

/** The URL itself is a secret, and is not stored. */
function keyOf({ service, url }: Channel): string {
  return createHash('sha256').update(`${service}+${url}`).digest('hex').slice(0, 16);
}

function isGathered(oldestFirst: Noticed[], now: number): boolean {
  const age = (index: number): number => now - (oldestFirst.at(index)?.notice.at.getTime() ?? now);
  return age(-1) >= QUIET_MS || age(0) >= LONGEST_GATHERING_MS;
}

/** A revoked URL, or an archived channel, will not mend in a few seconds. */
function backoffMs({ status, retryAfterMs = 0 }: Failure, failures: number): number {
  const isRefused = status === 403 || status === 404 || status === 410;
  const own = isRefused ? LONGEST_BACKOFF_MS : Math.min(retryDelayMs(failures), LONGEST_BACKOFF_MS);
  return Math.max(own, Math.min(retryAfterMs, MAX_AGE_MS));
}

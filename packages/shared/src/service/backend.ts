import type { Redis } from 'ioredis';
import type { Logger } from './service.ts';
import type { ServiceSettings } from '../settings/settings.ts';
import { atMost } from './at-most.ts';
import { type Counters, createCounters } from './counters.ts';
import { createTimetable } from './timetable.ts';
import { messageOf } from '../util/errors.ts';
import { createQueues, type Job, type Queues } from '../queue/jobs.ts';
import { connectRedis, probeRedis, refuseMissingRights } from '../queue/redis.ts';
import { publish, type Topic, type Wakeup } from '../queue/wakeups.ts';
import { connectStore, type Store } from '../store/connect.ts';

const FLUSH_MS = 1000;

/** A service's connections. Nothing waits on Redis: what it loses, the sweep and polling make good. */
export interface Backend {
  store: Store;
  redis: Redis;
  queues: Queues;
  counters: Counters;
  log: Logger;
  /** At once, or when it is due. */
  send(job: Job): void;
  /** Takes back a job that is no longer wanted. One that stays does no harm. */
  withdraw(job: Job): void;
  wake<Name extends Topic>(topic: Name, message: Wakeup<Name>): void;
  close(): Promise<void>;
}

/** `patienceMs` is how long a store operation is repeated while MongoDB is away. */
export async function connectBackend(
  settings: ServiceSettings,
  log: Logger,
  patienceMs: number,
): Promise<Backend> {
  const store = await connectStore(settings.MONGODB_URL, patienceMs);
  const redis = await connectRedis(settings.REDIS_URL, log).catch(async (error: unknown) => {
    await store.close();
    throw error;
  });
  const queues = createQueues(redis);
  const counters = createCounters(store, log);

  const inFlight = new Set<Promise<unknown>>();
  function inBackground(command: Promise<void>): void {
    const settled = command
      .catch((error: unknown) => log.debug({ cause: messageOf(error) }, 'Redis missed a message'))
      .finally(() => inFlight.delete(settled));
    inFlight.add(settled);
  }

  const timetable = createTimetable(
    () => store.now(),
    (job) => inBackground(queues.add(job)),
  );

  const backend: Backend = {
    store,
    redis,
    queues,
    counters,
    log,
    send: (job) => timetable.add(job),
    withdraw(job) {
      timetable.remove(job);
      inBackground(queues.remove(job));
    },
    wake: (topic, message) => inBackground(publish(redis, topic, message)),
    async close() {
      timetable.clear();
      const flushed = Promise.all([...inFlight, counters.flush()]);
      await atMost(FLUSH_MS, flushed);
      redis.disconnect();
      await store.close();
    },
  };

  try {
    await Promise.all(
      [probeRedis(redis), publish(redis, 'fleet', {})].map((tried) =>
        tried.catch(refuseMissingRights),
      ),
    );
  } catch (error) {
    await backend.close();
    throw error;
  }
  return backend;
}

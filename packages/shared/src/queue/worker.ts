import { type Processor, Worker } from 'bullmq';
import type { Redis } from 'ioredis';
import type { Logger } from '../service/service.ts';
import type { ServiceSettings } from '../settings/settings.ts';
import { connectRedis } from './redis.ts';

/** One connection serves all the workers of a process. Their commands wait out an outage. */
export function connectWorkers(settings: ServiceSettings, log: Logger): Promise<Redis> {
  return connectRedis(settings.REDIS_URL, log, { maxRetriesPerRequest: null });
}

export interface WorkerSetup {
  /** Shown in the queue dashboard. */
  name: string;
  connection: Redis;
  concurrency: number;
  leaseMs: number;
  log: Logger;
}

/** MongoDB decides who owns a task. BullMQ's lock only frees the jobs of a worker that died. */
export function startWorker(
  queue: string,
  processor: Processor<unknown>,
  { name, connection, concurrency, leaseMs, log }: WorkerSetup,
): Worker<unknown> {
  const worker = new Worker(queue, processor, {
    // It becomes part of a Redis client's name, which may hold only visible ASCII.
    name: name.replace(/[^!-~]/g, '_'),
    connection,
    concurrency,
    lockDuration: leaseMs,
    stalledInterval: Math.round(leaseMs / 3),
    maxStalledCount: Number.MAX_SAFE_INTEGER,
    runRetryDelay: 500,
    // The check needs INFO, which many a Redis user lacks, and the worker would then never start.
    skipVersionCheck: true,
  });
  worker.on('error', (error) => log.debug({ queue, cause: error.message }, 'queue error'));
  worker.on('failed', (job, err) =>
    log.error({ queue, job: job?.id, err }, 'job failed; the sweep will send it again'),
  );
  return worker;
}

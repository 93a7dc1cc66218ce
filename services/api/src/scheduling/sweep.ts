// Repairs what a crash or a lost message left undone. For example, it finds queued tasks whose job
// is missing from Redis and adds it again, and finishes a deletion that stopped half-way.
import { randomUUID } from 'node:crypto';
import type { Backend, Service } from '@debrief/shared/service';
import { every, messageOf } from '@debrief/shared/util';
import { jobsOwed, resendMissing } from '@debrief/shared/queue';
import {
  catchUpMigrations,
  cleanUpTask,
  finishDeletions,
  holdLock,
  type Lock,
  pageInState,
  pageJudging,
  pageNeedingCleanup,
  releaseLock,
} from '@debrief/shared/store';
import type { TaskOutline } from '@debrief/shared/task';
import { logFailure } from '../log-failure.ts';
import { placeTasks } from './placing.ts';

/** Runs three times in each lease period, in whichever API process takes the lock. */
export function startSweep(backend: Backend, leaseMs: number): Service {
  const { store, log } = backend;
  const intervalMs = leaseMs / 3;
  // If the holder dies, its lock expires in time for the next pass.
  const lock: Lock = { name: 'sweep', holder: randomUUID(), ttl_ms: intervalMs };
  let stopped = false;

  async function pass(): Promise<void> {
    if (!(await holdLock(store, lock))) return log.debug('another process is sweeping');
    const startedAt = performance.now();
    try {
      for await (const _ of sweep(backend)) {
        if (stopped || !(await holdLock(store, lock))) return;
      }
      log.debug({ ms: performance.now() - startedAt }, 'swept');
    } finally {
      await releaseLock(store, lock);
    }
  }

  const loop = every(intervalMs, pass, logFailure(log, 'the sweep'));
  return {
    stop() {
      stopped = true;
      return loop.stop();
    },
  };
}

/** One pass. It yields after each page, for the lock to be renewed. */
async function* sweep(backend: Backend): AsyncGenerator<void> {
  const { store } = backend;
  await catchUpMigrations(store);
  for await (const page of pageJudging(store)) yield await resendJobs(backend, page);
  for await (const page of pageInState(store, 'queued')) {
    yield await resendJobs(backend, await placeTasks(backend, page));
  }
  for await (const page of pageInState(store, 'pending')) {
    await placeTasks(backend, page);
    yield;
  }
  for await (const page of pageNeedingCleanup(store)) {
    for (const task of page) await cleanUpTask(store, task);
    yield;
  }
  await finishDeletions(store);
}

/** While Redis is away, the rest of the pass still has work to do. */
async function resendJobs(backend: Backend, tasks: TaskOutline[]): Promise<void> {
  const { redis, log } = backend;
  if (redis.status !== 'ready') return;
  try {
    const jobs = await resendMissing(backend, tasks.flatMap(jobsOwed));
    if (jobs > 0) log.info({ jobs }, 'sent jobs that Redis lacked');
  } catch (error) {
    log.warn({ cause: messageOf(error) }, 'the sweep is waiting for Redis');
  }
}

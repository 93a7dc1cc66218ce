// Repairs what a crash or a lost message left undone. For example, it sends the job of a task whose
// API died just after queueing it, and finishes a deletion that stopped half-way. It reads only the
// tasks that have changed lately; scheduling/backlog.ts looks after those that have long waited.
import type { Backend, Service } from '@debrief/shared/service';
import {
  catchUpMigrations,
  cleanUpTask,
  expireUploads,
  finishDeletions,
  pageChangedSince,
  pageJudging,
  pageNeedingCleanup,
  pagePendingOn,
} from '@debrief/shared/store';
import { everyUnderLock } from '../every-under-lock.ts';
import { placeTasks } from '../scheduling/placing.ts';
import { resendJobs } from '../scheduling/resend.ts';

/** Runs three times in each lease period. */
export function startSweep(backend: Backend, leaseMs: number): Service {
  const { store } = backend;
  const intervalMs = leaseMs / 3;

  async function* sweep(): AsyncGenerator<void> {
    await catchUpMigrations(store);
    for await (const page of pageJudging(store)) yield await resendJobs(backend, page);
    yield* placeChangedSince(backend, new Date(store.now().getTime() - leaseMs));
    for await (const page of pageNeedingCleanup(store)) {
      for (const task of page) await cleanUpTask(store, task);
      yield;
    }
    await finishDeletions(store);
    await expireUploads(store);
  }

  return everyUnderLock(backend, { name: 'sweep', intervalMs }, sweep);
}

/** Places the tasks that have changed, and the ones that depend on them. */
async function* placeChangedSince(backend: Backend, since: Date): AsyncGenerator<void> {
  const { store } = backend;
  for await (const page of pageChangedSince(store, since)) {
    yield await resendJobs(backend, await placeTasks(backend, page));
    const settled = page.filter(({ status }) => status !== 'working').map(({ id }) => id);
    if (settled.length === 0) continue;
    for await (const dependents of pagePendingOn(store, settled)) {
      await placeTasks(backend, dependents);
      yield;
    }
  }
}

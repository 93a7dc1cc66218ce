// Goes through every task that waits, to place it and to check that Redis has its job. That costs
// a read of each, so it is done only when the fleet has changed or Redis has lost its data, and
// otherwise more rarely as the backlog grows. Nothing else waits for it.
import { setTimeout as sleep } from 'node:timers/promises';
import { probeRedis } from '@debrief/shared/queue';
import type { Backend } from '@debrief/shared/service';
import { listLiveSummarizers, pageInState } from '@debrief/shared/store';
import type { Loop } from '@debrief/shared/util';
import { everyUnderLock } from '../every-under-lock.ts';
import { placeTasks, readFleet } from './placing.ts';
import { resendJobs } from './resend.ts';

/** With nothing changed, 20,000 waiting tasks are read once in 20 intervals. */
const TASKS_PER_INTERVAL = 1000;

export function startBacklogReview(backend: Backend, intervalMs: number): Loop {
  let last = { conditions: '', nextAt: 0 };

  async function* review(): AsyncGenerator<void> {
    const conditions = await readConditions(backend);
    if (conditions === last.conditions && performance.now() < last.nextAt) return;
    let read = 0;
    for (const state of ['summarizing', 'queued', 'pending'] as const) {
      for await (const page of pageInState(backend.store, state)) {
        const startedAt = performance.now();
        await resendJobs(backend, await placeTasks(backend, page));
        read += page.length;
        // Leaves half of the time to requests.
        yield await sleep(performance.now() - startedAt);
      }
    }
    const restMs = Math.floor(read / TASKS_PER_INTERVAL) * intervalMs;
    last = { conditions, nextAt: performance.now() + restMs };
  }

  return everyUnderLock(backend, { name: 'backlog', intervalMs }, review);
}

/** Everything outside a waiting task that decides its place, as text that can be compared. */
async function readConditions({ store, redis }: Backend): Promise<string> {
  const [fleet, summarizers, redisId] = await Promise.all([
    readFleet(store),
    listLiveSummarizers(store),
    redis.status === 'ready' && probeRedis(redis).catch(() => false),
  ]);
  // Each heartbeat changes `seen_at`, and with it the order of the runners.
  const runners = fleet.runners.map((runner) => JSON.stringify({ ...runner, seen_at: undefined }));
  return JSON.stringify({ ...fleet, runners: runners.toSorted(), summarizers, redisId });
}

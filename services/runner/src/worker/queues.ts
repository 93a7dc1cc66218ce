// Works every queue that this runner can serve: each agent's own, and those whose needs it meets.
import { listQueuesWithNeeds, runsQueue, startWorker } from '@debrief/shared/queue';
import { unmetNeeds } from '@debrief/shared/task';
import { every, messageOf } from '@debrief/shared/util';
import { type Job, WaitingError, type Worker } from 'bullmq';
import type { Redis } from 'ioredis';
import type { AgentAdapter } from '../agents/adapter.ts';
import type { Runner } from '../runner.ts';
import { SharedSlots } from './shared-slots.ts';
import type { Slots } from './slots.ts';

/** How soon a runner notices the first task that ever has some set of needs. */
const DISCOVERY_MS = 1000;

/** Returns the function that stops fetching jobs. It resolves once those in progress have ended. */
export function workQueues(
  { settings, backend, offer }: Runner,
  adapters: AgentAdapter[],
  slots: Slots,
  connection: Redis,
): () => Promise<unknown> {
  const { log, redis, queues } = backend;
  const concurrency = settings.DEBRIEF_CONCURRENCY;
  const setup = {
    name: settings.DEBRIEF_RUNNER_NAME,
    connection,
    log,
    concurrency,
    leaseMs: settings.DEBRIEF_LEASE_SECONDS * 1000,
  };
  const agents = adapters.map((adapter) => ({
    adapter,
    shared: new SharedSlots(concurrency, queues),
  }));
  const workers = new Map<string, Worker<unknown>>();
  let closed = false;

  function work(queue: string, { adapter, shared }: (typeof agents)[number], merges = false): void {
    async function process(job: Job<unknown>, token?: string): Promise<void> {
      if (shared.take(queue)) {
        let released: Promise<void> | undefined;
        const shareSlot = (): Promise<void> => (released ??= shared.release(queue));
        return slots.process({ adapter, merges, shareSlot }, job, token).finally(shareSlot);
      }
      // Another runner may have a free slot. If Redis has lost the job, the sweep adds it again.
      await Promise.all([
        job.moveToWait(token).catch(() => {}),
        closed || shared.waitForTurn(queue),
      ]);
      throw new WaitingError();
    }
    if (!closed && !workers.has(queue)) workers.set(queue, startWorker(queue, process, setup));
  }

  async function discover(): Promise<void> {
    for (const { name, agent, needs, merges } of await listQueuesWithNeeds(redis)) {
      const offered = agents.find(({ adapter }) => adapter.type === agent);
      if (offered && unmetNeeds(needs, offer).length === 0) work(name, offered, merges);
    }
  }

  for (const agent of agents) work(runsQueue(agent.adapter.type), agent);
  const discovery = every(DISCOVERY_MS, discover, (error) =>
    log.debug({ cause: messageOf(error) }, 'cannot list the queues'),
  );

  return () => {
    closed = true;
    const closing = [...workers.values()].map((worker) => worker.close());
    for (const { shared } of agents) shared.wakeAll();
    return Promise.allSettled([...closing, discovery.stop()]);
  };
}

// Works every queue that this runner can serve: each agent's own, and those whose needs it meets.
import { listQueuesWithNeeds, runsQueue, startWorker } from '@debrief/shared/queue';
import { unmetNeeds } from '@debrief/shared/task';
import { every, messageOf } from '@debrief/shared/util';
import type { Worker } from 'bullmq';
import type { Redis } from 'ioredis';
import type { AgentAdapter } from '../agents/adapter.ts';
import type { Runner } from '../runner.ts';
import { FetchedJob } from './fetched-job.ts';
import type { Intake, QueueKind } from './intake.ts';
import { Slots } from './slots.ts';

/** How soon a runner notices the first task that ever has some set of needs. */
const DISCOVERY_MS = 1000;

interface ServedQueue extends QueueKind {
  name: string;
  /** Shared with the agent's other queues. */
  slots: Slots;
}

/** Returns the function that stops fetching jobs. It resolves once those in progress have ended. */
export function workQueues(
  { settings, backend, offer }: Runner,
  adapters: AgentAdapter[],
  intake: Intake,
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
    slots: new Slots(concurrency, queues),
  }));
  const workers = new Map<string, Worker<unknown>>();
  let closed = false;

  async function handle(job: FetchedJob, queue: ServedQueue): Promise<void> {
    const slot = queue.slots.take(queue.name);
    if (slot) {
      await intake.take(job, queue, slot).finally(() => slot.release());
    } else {
      // Another runner may have a free slot.
      job.handBack();
      if (!closed) await queue.slots.waitForTurn(queue.name);
    }
    await job.finish();
  }

  function serve(queue: ServedQueue): void {
    const { name } = queue;
    if (closed || workers.has(name)) return;
    const worker = startWorker(
      name,
      (job, token) => handle(new FetchedJob(job, token), queue),
      setup,
    );
    workers.set(name, worker);
  }

  async function discover(): Promise<void> {
    for (const { name, agent, needs, merges } of await listQueuesWithNeeds(redis)) {
      const offered = agents.find(({ adapter }) => adapter.type === agent);
      if (offered && unmetNeeds(needs, offer).length === 0) serve({ ...offered, name, merges });
    }
  }

  for (const agent of agents)
    serve({ ...agent, name: runsQueue(agent.adapter.type), merges: false });
  const discovery = every(DISCOVERY_MS, discover, (error) =>
    log.debug({ cause: messageOf(error) }, 'cannot list the queues'),
  );

  return () => {
    closed = true;
    const closing = [...workers.values()].map((worker) => worker.close());
    for (const { slots } of agents) slots.wakeAll();
    return Promise.allSettled([...closing, discovery.stop()]);
  };
}

// Looks in Redis for two things that stop tasks and leave no trace in MongoDB: a queue that was
// limited there, and which Redis this is, since a runner may have been pointed at another.
import { listQueuesWithNeeds, probeRedis, runsQueue } from '@debrief/shared/queue';
import type { Backend } from '@debrief/shared/service';
import { getQueueSurvey, type QueueSurvey, saveQueueSurvey } from '@debrief/shared/store';
import { every, type Loop, messageOf } from '@debrief/shared/util';
import type { AgentCatalog } from './agents.ts';

export function startQueueSurvey(backend: Backend, agents: AgentCatalog, intervalMs: number): Loop {
  const { store, redis, log } = backend;

  async function survey(): Promise<void> {
    const [redis_id, limits, last] = await Promise.all([
      probeRedis(redis),
      listRunsQueues(backend, agents).then((names) => findLimits(backend, names)),
      getQueueSurvey(store),
    ]);
    const sameRedis = last?.redis_id === redis_id;
    if (sameRedis && JSON.stringify(limits) === JSON.stringify(last.limits)) return;
    const redis_since = sameRedis ? last.redis_since : store.now().toISOString();
    await saveQueueSurvey(store, { redis_id, redis_since, limits });
    backend.wake('fleet', {});
  }

  return every(intervalMs, survey, (error) =>
    log.debug({ cause: messageOf(error) }, 'cannot survey the queues'),
  );
}

export async function listRunsQueues({ redis }: Backend, agents: AgentCatalog): Promise<string[]> {
  const [types, withNeeds] = await Promise.all([agents.list(), listQueuesWithNeeds(redis)]);
  return [
    ...[...types.keys()].map((type) => runsQueue(type)),
    ...withNeeds.map(({ name }) => name),
  ];
}

async function findLimits({ queues }: Backend, names: string[]): Promise<QueueSurvey['limits']> {
  const found = names.map(async (queue) => {
    const { paused, max, duration, concurrency } = await queues.get(queue).getMeta();
    if (paused) return { queue, limit: 'paused in Redis' };
    if (max) return { queue, limit: `rate-limited to ${max} in ${duration} ms` };
    return concurrency ? { queue, limit: `limited to ${concurrency} at once` } : undefined;
  });
  return (await Promise.all(found)).filter((limit) => limit !== undefined);
}

// There is one queue for each agent type and set of needs, so a runner never gets a job that it
// cannot do. Redis keeps a list of the queues that have needs, since a runner cannot guess them.
import type { Redis } from 'ioredis';
import { type Needy, needsOf } from '../task/needs.ts';
import type { TaskRecord } from '../task/record.ts';

/** Under BullMQ's prefix, so that a Redis user who may use the queues may use this too. */
const LIST_KEY = 'bull:queues-with-needs';
/** No agent type, label or variable's name holds it. */
const SEPARATOR = '+';
/** Merge runs have queues of their own, because a rate limit stops an agent's other queues. */
const MERGES = 'merges';

export interface RunsQueue {
  name: string;
  agent: string;
  needs: string[];
  merges: boolean;
}

/** `runs-claude`, or with needs `runs-claude+label.gpu+sandbox`. */
export function runsQueue(agent: string, needs: string[] = []): string {
  return [`runs-${agent}`, ...needs].join(SEPARATOR);
}

export function queueOf(task: Needy & Pick<TaskRecord, 'assigned' | 'next_run'>): string {
  const kind = task.next_run?.kind === 'merge' ? [MERGES] : [];
  return runsQueue(task.assigned.type, [...kind, ...needsOf(task)]);
}

/** Call it before adding a job, so that no job waits in a queue that runners do not know of. */
export async function registerQueue(redis: Redis, name: string): Promise<void> {
  if (name.includes(SEPARATOR)) await redis.sadd(LIST_KEY, name);
}

export async function listQueuesWithNeeds(redis: Redis): Promise<RunsQueue[]> {
  const names = await redis.smembers(LIST_KEY);
  return names.toSorted().map((name) => {
    const [plain = '', ...rest] = name.split(SEPARATOR);
    const needs = rest.filter((part) => part !== MERGES);
    return { name, agent: plain.slice(runsQueue('').length), needs, merges: rest.includes(MERGES) };
  });
}

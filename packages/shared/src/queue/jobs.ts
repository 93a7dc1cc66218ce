// A job only says which task to look at. Losing one, or getting one twice, does no harm.
import { type JobsOptions, Queue } from 'bullmq';
import type { Redis } from 'ioredis';
import { z } from 'zod';
import { holdsLease, type TaskRecord } from '../task/record.ts';
import { isSetAside } from '../task/status.ts';
import { queueOf, registerQueue } from './names.ts';

export const SUMMARIES_QUEUE = 'summaries';

export const runJobSchema = z.object({ task: z.string(), delivery: z.number() });
export type RunJob = z.infer<typeof runJobSchema>;

export const summaryJobSchema = z.object({ task: z.string(), request: z.int() });

export interface Job {
  queue: string;
  /** BullMQ drops a job whose id it already has, which makes sending one again safe. */
  id: string;
  data: RunJob | z.infer<typeof summaryJobSchema>;
  options?: JobsOptions;
  /** It is sent no earlier, by MongoDB's clock. */
  due?: string;
}

/** Every run's job has a priority, since BullMQ puts a job without a priority ahead of all that have one. */
const PRIORITY = { resumed: 1, high: 2, normal: 3, low: 4 };

export type Deliverable = Pick<
  TaskRecord,
  | 'id'
  | 'state'
  | 'run'
  | 'assigned'
  | 'needs'
  | 'secrets'
  | 'sandbox'
  | 'delivery'
  | 'priority'
  | 'resumed'
  | 'backoff_until'
  | 'awaits_time'
  | 'judging'
  | 'pin'
  | 'next_run'
>;

/** The jobs that should be in Redis for a task as it stands. */
export function jobsOwed(task: Deliverable): Job[] {
  const jobs: Job[] = [];
  if (task.state === 'queued' && !holdsLease(task) && !isSetAside(task) && !task.awaits_time) {
    const { delivery, backoff_until } = task;
    jobs.push({
      queue: queueOf(task),
      id: `${task.id}-${delivery}`,
      data: { task: task.id, delivery },
      options: { priority: PRIORITY[task.resumed ? 'resumed' : task.priority] },
      due: backoff_until,
    });
  }
  if (task.judging) {
    const { request, due } = task.judging;
    jobs.push({
      queue: SUMMARIES_QUEUE,
      id: `${task.id}-${request}`,
      data: { task: task.id, request },
      due,
    });
  }
  return jobs;
}

export interface Queues {
  get(name: string): Queue;
  add(job: Job): Promise<void>;
  /** A job that a worker has taken is left to it. */
  remove(job: Job): Promise<void>;
}

/** States from which no worker will ever take a job, though its id still blocks another. */
const DEAD_ENDS = new Set(['unknown', 'completed', 'failed']);

/** Sends the jobs that Redis lacks, and counts them. Looking first is far cheaper than sending all. */
export async function resendMissing(
  { redis, queues }: { redis: Redis; queues: Queues },
  jobs: Job[],
): Promise<number> {
  const waitLists = new Map<Queue, Promise<Set<string>>>();
  function readWaitList(queue: Queue): Promise<Set<string>> {
    const ids =
      waitLists.get(queue) ?? redis.lrange(queue.toKey('wait'), 0, -1).then((all) => new Set(all));
    waitLists.set(queue, ids);
    return ids;
  }

  async function resend(job: Job): Promise<boolean> {
    const queue = queues.get(job.queue);
    // Nearly every job is in the prioritized set or the wait list. Those are checked first, since
    // `getJobState` would search the whole wait list once for each job.
    if ((await redis.zscore(queue.toKey('prioritized'), job.id)) !== null) return false;
    if ((await readWaitList(queue)).has(job.id)) return false;
    if (!DEAD_ENDS.has(await queue.getJobState(job.id))) return false;
    // Its data may have outlived its place in the queue, as when Redis evicts keys.
    await queues.remove(job);
    await queues.add(job);
    return true;
  }
  return (await Promise.all(jobs.map(resend))).filter(Boolean).length;
}

export function createQueues(connection: Redis): Queues {
  const queues = new Map<string, Queue>();

  function get(name: string): Queue {
    const known = queues.get(name);
    if (known) return known;
    const queue = new Queue(name, {
      connection,
      // BullMQ checks Redis's version once. If Redis were down then, the queue would stay broken.
      skipVersionCheck: true,
      // If a finished job were kept, BullMQ would drop the next one sent with the same id.
      defaultJobOptions: { removeOnComplete: true, removeOnFail: true },
      streams: { events: { maxLen: 100 } },
    });
    // The connection reports its own errors.
    queue.on('error', () => {});
    queues.set(name, queue);
    return queue;
  }

  return {
    get,
    async add({ queue, id, data, options }) {
      await registerQueue(connection, queue);
      await get(queue).add(data.task, data, { ...options, jobId: id });
    },
    async remove({ queue, id }) {
      await get(queue).remove(id);
    },
  };
}

import { setTimeout as sleep } from 'node:timers/promises';
import { Queue } from 'bullmq';
import { Redis } from 'ioredis';
import { logOf } from '../support/artifacts.ts';
import type { Cluster, ClusterOptions } from '../support/cluster.ts';
import { cleanEnv, launch, ROOT } from '../support/processes.ts';
import { until } from '../support/wait.ts';
import {
  alternate,
  inParallel,
  LARGE,
  type Row,
  ratioRow,
  runToEnd,
  tasksPerSecond,
  timeMs,
  withCluster,
} from './measure.ts';

/** It prints the time at which it started. */
const CLOCK = ['date', '+%s.%N'];

export const NO_OP_CLUSTER: ClusterOptions = {
  env: { DEBRIEF_CONCURRENCY: '16' },
  agents: {
    'no-op': { command: ['true'], format: 'text' },
    clock: { command: CLOCK, format: 'text' },
  },
};

const nowMs = () => performance.timeOrigin + performance.now();

async function withBareQueue<T>(
  { dir, redis }: Cluster,
  work: (queue: Queue<string[], string>) => Promise<T>,
) {
  const argv = [process.execPath, '--import', 'tsx', 'test/bench/bare-worker.ts'];
  const worker = launch(argv, cleanEnv(dir, { REDIS_URL: redis.url }), ROOT);
  await worker.waitForOutput(/ready/);
  const connection = new Redis(redis.url);
  return work(new Queue('bare', { connection })).finally(() => {
    connection.disconnect();
    return worker.end('SIGKILL');
  });
}

export function throughput(): Promise<Row[]> {
  const COUNT = LARGE ? 2000 : 500;
  return withCluster(NO_OP_CLUSTER, (cluster) =>
    withBareQueue(cluster, async (queue) => {
      const debrief = () => tasksPerSecond(cluster, 'no-op', COUNT);
      const bare = async () => {
        const ms = await timeMs(async () => {
          await inParallel(COUNT, 8, () => queue.add('job', ['true'], { removeOnComplete: true }));
          while ((await queue.getJobCountByTypes('waiting', 'active')) > 0) await sleep(20);
        });
        return (COUNT / ms) * 1000;
      };
      // Node compiles hot code only after some hundreds of calls.
      await alternate(2, debrief, bare);
      return [
        ratioRow(
          'No-op tasks, POST to `completed`, 16 slots',
          'a second',
          await alternate(3, debrief, bare),
          'at least',
          0.33,
        ),
      ];
    }),
  );
}

export function latency(): Promise<Row[]> {
  return withCluster(NO_OP_CLUSTER, (cluster) =>
    withBareQueue(cluster, async (queue) => {
      /** The pause lets the work of the round before die down: this row is about an idle system. */
      const delayOf = (start: () => Promise<string>) => async () => {
        await sleep(30);
        const sentAt = nowMs();
        return Number(await start()) * 1000 - sentAt;
      };
      const debrief = delayOf(async () =>
        logOf(
          cluster,
          (await runToEnd(cluster, { instructions: 'Now', agent: { type: 'clock' } })).id,
        ),
      );
      const bare = delayOf(async () => {
        const { id } = await queue.add('job', CLOCK);
        return until('the job', async () => (await queue.getJob(id!))?.returnvalue);
      });
      await alternate(50, debrief, bare);
      return [
        ratioRow(
          'POST to agent start when idle, median',
          'ms',
          await alternate(75, debrief, bare),
          'at most',
          2.3,
        ),
      ];
    }),
  );
}

export function scaling(): Promise<Row[]> {
  return withCluster(
    { agents: { sleeper: { command: ['sleep', '1'], format: 'text' } } },
    async (cluster) => {
      await tasksPerSecond(cluster, 'sleeper', 4);
      const one = await tasksPerSecond(cluster, 'sleeper', 40);
      await Promise.all([1, 2, 3].map(() => cluster.startRunner()));
      await tasksPerSecond(cluster, 'sleeper', 16);
      const four = await tasksPerSecond(cluster, 'sleeper', 160);
      return [
        ratioRow('One-second tasks, 4 runners against 1', 'a second', [four, one], 'at least', 3.5),
      ];
    },
  );
}

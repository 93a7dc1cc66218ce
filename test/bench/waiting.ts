// Whether tasks that stand still slow down the ones that move.
import type { Task } from '@debrief/shared/client';
import { execa } from 'execa';
import { Redis } from 'ioredis';
import type { Cluster } from '../support/cluster.ts';
import { createOrigin, doing } from '../support/landing.ts';
import { claudeRecord, finish, printRecords, shellTask } from '../support/shell-agent.ts';
import { until } from '../support/wait.ts';
import {
  alternate,
  call,
  LARGE,
  noneRow,
  type Row,
  ratioRow,
  runToEnd,
  tasksPerSecond,
  timeMs,
  withCluster,
  withCommas,
} from './measure.ts';
import { NO_OP_CLUSTER } from './queueing.ts';
import { askingTask, seed } from './seed.ts';

const EACH = LARGE ? 20_000 : 5000;
const NO_OPS = LARGE ? 500 : 250;
const DAY_MS = 86_400_000;

const WAYS_TO_WAIT: Record<string, (cluster: Cluster) => Promise<Task>> = {
  async held(cluster) {
    const result = `Claude AI usage limit reached|${Math.round((Date.now() + DAY_MS) / 1000)}`;
    const limited = printRecords(claudeRecord.result({ is_error: true, result }));
    const { id } = await call(cluster, '/api/tasks', shellTask(limited, 'shell-claude'));
    return cluster.waitForTask(id, (task) => task.held_until);
  },
  scheduled: (cluster) =>
    call(cluster, '/api/tasks', {
      ...shellTask(finish()),
      not_before: new Date(Date.now() + DAY_MS).toISOString(),
    }),
  unlanded: (cluster) =>
    runToEnd(cluster, {
      ...doing('echo work > file'),
      repo: { url: createOrigin(cluster.dir).url },
    }),
  unanswered: askingTask,
  'with no runner': (cluster) => call(cluster, '/api/tasks', { instructions: 'No runner has it.' }),
};

export function waiting(): Promise<Row[]> {
  return withCluster(NO_OP_CLUSTER, (crowded) =>
    withCluster(NO_OP_CLUSTER, async (empty) => {
      const compare = (rounds: number, measure: (cluster: Cluster) => Promise<number>) =>
        alternate(
          rounds,
          () => measure(crowded),
          () => measure(empty),
        );
      const noOps = (cluster: Cluster) => tasksPerSecond(cluster, 'no-op', NO_OPS);

      const seededAt = new Date(Date.now() - DAY_MS / 2).toISOString();
      for (const create of Object.values(WAYS_TO_WAIT)) {
        await seed(crowded, (await create(crowded)).id, EACH);
      }
      // The copies have no jobs, so this is what follows a loss of Redis's data.
      await crowded.redis.restart();
      const chains = await compare(9, timeChain);
      await until('the jobs to be sent again', async () => (await countJobs(crowded)) >= 2 * EACH);
      await compare(1, noOps);
      // Until here, the restart of Redis was a true reason to rewrite them.
      const steadyAt = new Date().toISOString();
      const rates = await compare(5, noOps);

      const rewritten = await crowded.db
        .collection('tasks')
        .countDocuments({ created_at: { $lt: seededAt }, updated_at: { $gt: steadyAt } });
      const ways = new Intl.ListFormat('en').format(Object.keys(WAYS_TO_WAIT));
      return [
        ratioRow(
          `No-op tasks beside ${withCommas(EACH)} each that are ${ways}, against none`,
          'a second',
          rates,
          'at least',
          0.9,
        ),
        ratioRow(
          'A chain of three beside them, while their jobs are sent again',
          'ms',
          chains,
          'at most',
          1.5,
        ),
        noneRow('Those that were rewritten during the no-op tasks', rewritten),
        noneRow('Processes and slots that they hold', await countHeld(crowded)),
      ];
    }),
  );
}

async function timeChain(cluster: Cluster): Promise<number> {
  return timeMs(async () => {
    const first = await call(cluster, '/api/tasks', shellTask(finish()));
    const second = await call(cluster, '/api/tasks', {
      ...shellTask(finish()),
      depends_on: [first.id],
    });
    await runToEnd(cluster, { ...shellTask(finish()), depends_on: [second.id] });
  });
}

async function countJobs({ settings }: Cluster): Promise<number> {
  const redis = new Redis(settings.REDIS_URL);
  return redis.dbsize().finally(() => redis.disconnect());
}

async function countHeld({ runners, client }: Cluster): Promise<number> {
  const { stdout } = await execa('ps', ['-o', 'args=', '--ppid', `${runners[0]!.pid}`]);
  const processes = stdout.split('\n').filter((line) => !line.includes('watchdog'));
  const slots = Object.values((await client.listRunners()).data[0]!.busy);
  return slots.reduce((sum, busy) => sum + busy, processes.length);
}

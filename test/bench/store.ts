import { randomBytes } from 'node:crypto';
import { execa } from 'execa';
import type { Cluster } from '../support/cluster.ts';
import { ask, finish, shellTask } from '../support/shell-agent.ts';
import { until } from '../support/wait.ts';
import {
  alternate,
  call,
  percentile,
  type Row,
  ratioRow,
  runToEnd,
  tasksPerSecond,
  timeMs,
  withCluster,
} from './measure.ts';
import { NO_OP_CLUSTER } from './queueing.ts';

/** Copies a task that really ran, since running 100,000 would take most of an hour. */
async function seed({ db }: Cluster, templateId: string, count: number): Promise<string[]> {
  const tasks = db.collection<{ _id: string }>('tasks');
  const template = await until('the task to be summed up', () =>
    tasks.findOne({ _id: templateId, judging: { $exists: false } }),
  );
  const copies = Array.from({ length: count }, (_, i) => {
    const id = randomBytes(8).toString('hex');
    const time = new Date(Date.now() - 86_400_000 - i * 1000).toISOString();
    const own = { name: `Mend case${i}`, tags: [`team-${i % 20}`], created_by: `bot-${i % 5}` };
    return {
      ...template,
      ...own,
      _id: id,
      id,
      created_at: time,
      updated_at: time,
      position: `${time}/${id}`,
    };
  });
  for (let from = 0; from < count; from += 5000)
    await tasks.insertMany(copies.slice(from, from + 5000));
  // The disk would otherwise still be catching up during the measurement.
  await db.admin().command({ fsync: 1 });
  return copies.map(({ id }) => id);
}

const askingTask = (cluster: Cluster) =>
  runToEnd(cluster, shellTask(ask('Which?')), 'awaiting_answer');

async function fill(cluster: Cluster, count: number) {
  const done = await seed(cluster, (await runToEnd(cluster, shellTask(finish()))).id, count * 0.9);
  await seed(cluster, (await askingTask(cluster)).id, count * 0.1);
  const filters = [
    'status=waiting_on_you',
    'state=completed',
    'tag=team-3',
    'created_by=bot-2',
    'status=blocked&tag=team-3',
    'q=case77',
  ];
  return {
    list: () => '/api/tasks',
    filter: (i: number) => `/api/tasks?${filters[i % filters.length]}`,
    get: (i: number) => `/api/tasks/${done[(i * 7919) % done.length]}`,
  };
}

function sweepTimes({ api }: Cluster): number[] {
  return [...api.output().matchAll(/"ms":([\d.]+),"msg":"swept"/g)].map(([, ms]) => Number(ms));
}

export function scale(): Promise<Row[]> {
  const options = { env: { DEBRIEF_LEASE_SECONDS: '3', DEBRIEF_LOG_LEVEL: 'debug' } };
  return withCluster(options, (large) =>
    withCluster(options, async (small) => {
      const [largePaths, smallPaths] = [await fill(large, 100_000), await fill(small, 10_000)];
      const rows: Row[] = [];
      const addRow = (work: string, times: number[][]) =>
        rows.push(
          ratioRow(
            `${work} at 100,000 tasks against 10,000, p95`,
            'ms',
            [percentile(times[0]!, 0.95), percentile(times[1]!, 0.95)],
            'at most',
            2,
          ),
        );

      await large.db.command({
        profile: 1,
        filter: { ns: 'debrief.tasks', planSummary: 'COLLSCAN' },
      });
      for (const kind of ['list', 'filter', 'get'] as const) {
        const times: number[][] = [[], []];
        for (let i = 0; i < 600; i += 1) {
          times[0]!.push(await timeMs(() => call(large, largePaths[kind](i))));
          times[1]!.push(await timeMs(() => call(small, smallPaths[kind](i))));
        }
        addRow(
          kind[0]!.toUpperCase() + kind.slice(1),
          times.map((all) => all.slice(100)),
        );
      }

      const before = [large, small].map((cluster) => sweepTimes(cluster).length);
      const sweeps = () => [large, small].map((cluster, i) => sweepTimes(cluster).slice(before[i]));
      await until('40 sweeps', () => sweeps().every(({ length }) => length >= 40));
      addRow('Sweep', sweeps());

      await Promise.all([large.client.getStats(), large.request('/metrics')]);
      const scans = await large.db.collection('system.profile').countDocuments();
      return [
        ...rows,
        {
          work: 'Collection scans of tasks in all of that',
          measured: `${scans}`,
          result: `${scans}`,
          target: 'none',
          met: scans === 0,
        },
      ];
    }),
  );
}

export function waiting(): Promise<Row[]> {
  return withCluster(NO_OP_CLUSTER, (crowded) =>
    withCluster(NO_OP_CLUSTER, async (empty) => {
      await seed(crowded, (await askingTask(crowded)).id, 10_000);
      const rates = (rounds: number) =>
        alternate(
          rounds,
          () => tasksPerSecond(crowded, 'no-op', 500),
          () => tasksPerSecond(empty, 'no-op', 500),
        );
      await rates(2);
      const row = ratioRow(
        'No-op tasks with 10,000 awaiting answers, against none',
        'a second',
        await rates(7),
        'at least',
        0.9,
      );

      const { stdout } = await execa('ps', ['-o', 'args=', '--ppid', `${crowded.runners[0]!.pid}`]);
      const processes = stdout.split('\n').filter((line) => !line.includes('watchdog')).length;
      const slots = Object.values((await crowded.client.listRunners()).data[0]!.busy).reduce(
        (sum, n) => sum + n,
        0,
      );
      const held = `${processes} processes, ${slots} slots`;
      return [
        row,
        {
          work: 'Held by those 10,000',
          measured: held,
          result: held,
          target: 'none',
          met: processes + slots === 0,
        },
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

export function backlog(): Promise<Row[]> {
  return withCluster({}, (crowded) =>
    withCluster({}, async (empty) => {
      const { id, rev } = await call(crowded, '/api/tasks', { instructions: 'No runner has it.' });
      await seed(crowded, id, 20_000);
      // Their jobs are then sent again while the chains are being timed.
      await crowded.redis.restart();
      const times = await alternate(
        25,
        () => timeChain(crowded),
        () => timeChain(empty),
      );
      const written = await crowded.db
        .collection('tasks')
        .countDocuments({ state_reason: 'no_runner', rev: { $gt: rev } });
      return [
        ratioRow(
          'A chain of three beside 20,000 queued tasks, against none',
          'ms',
          times,
          'at most',
          1.5,
        ),
        {
          work: 'Of those 20,000, rewritten meanwhile',
          measured: `${written}`,
          result: `${written}`,
          target: 'none',
          met: written === 0,
        },
      ];
    }),
  );
}

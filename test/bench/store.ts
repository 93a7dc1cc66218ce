import { connectStore, indexForSearch } from '@debrief/shared/store';
import type { Cluster } from '../support/cluster.ts';
import { finish, shellTask } from '../support/shell-agent.ts';
import { until } from '../support/wait.ts';
import {
  call,
  LARGE,
  noneRow,
  percentile,
  type Row,
  ratioRow,
  runToEnd,
  timeMs,
  withCluster,
  withCommas,
} from './measure.ts';
import { askingTask, seed } from './seed.ts';

const TASKS = LARGE ? 100_000 : 20_000;
const SWEEPS = LARGE ? 40 : 20;

async function fill(cluster: Cluster, count: number) {
  const done = await seed(cluster, (await runToEnd(cluster, shellTask(finish()))).id, count * 0.9);
  await seed(cluster, (await askingTask(cluster)).id, count * 0.1);
  // The copies are dated before the point that the search index has reached, so it starts again.
  const store = await connectStore(cluster.mongod.url, 60_000);
  await store.search_progress.deleteMany();
  for await (const _ of indexForSearch(store, new Date()));
  await store.close();
  const filters = [
    'status=waiting_on_you',
    'state=completed',
    'tag=team-3',
    'created_by=bot-2',
    'status=blocked&tag=team-3',
    'q=se7777',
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
      const [largePaths, smallPaths] = [await fill(large, TASKS), await fill(small, TASKS / 10)];
      const rows: Row[] = [];
      const addRow = (work: string, times: number[][]) =>
        rows.push(
          ratioRow(
            `${work} at ${withCommas(TASKS)} tasks against ${withCommas(TASKS / 10)}, p95`,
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
        for (let i = 0; i < 400; i += 1) {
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
      await until('enough sweeps', () => sweeps().every(({ length }) => length >= SWEEPS));
      addRow('Sweep', sweeps());

      await Promise.all([large.client.getStats(), large.request('/metrics')]);
      const scans = await large.db.collection('system.profile').countDocuments();
      return [...rows, noneRow('Collection scans of tasks in all of that', scans)];
    }),
  );
}

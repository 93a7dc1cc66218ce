import { execa } from 'execa';
import { cliOf } from '../support/cli.ts';
import { createOrigin, doing } from '../support/landing.ts';
import { type Row, ratioRow, timeMs, withCluster } from './measure.ts';

const COUNT = 20;
const CHECK = 'sleep 2';

export function merges(): Promise<Row[]> {
  return withCluster({}, async (cluster) => {
    const { url } = createOrigin(cluster.dir);
    const verify = `[ "$DEBRIEF_RUN_KIND" != merge ] || ${CHECK}`;
    const tasks = await Promise.all(
      Array.from({ length: COUNT }, (_, n) =>
        cluster.runTask({ ...doing(`echo ${n} > file-${n}`), repo: { url }, verify }),
      ),
    );
    async function mergeAll() {
      const ids = tasks.map(({ id }) => id);
      const { exitCode, all } = await cliOf(cluster).debrief(['merge', ...ids, '--wait']);
      if (exitCode !== 0) throw new Error(`Not all were merged:\n${all}`);
    }
    async function checksAlone() {
      for (let n = 0; n < COUNT; n++) await execa('/bin/sh', ['-c', CHECK]);
    }
    // The checks only sleep, so the two can run side by side.
    const [merged, alone] = await Promise.all([timeMs(mergeAll), timeMs(checksAlone)]);
    const work =
      'Twenty merges into one target, each with a check of 2 s, against the checks alone';
    return [ratioRow(work, 's', [merged / 1000, alone / 1000], 'at most', 1.4)];
  });
}

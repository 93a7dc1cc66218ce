import { execa } from 'execa';
import { cliOf } from '../support/cli.ts';
import { createOrigin, doing } from '../support/landing.ts';
import { alternate, type Row, ratioRow, timeMs, withCluster } from './measure.ts';

const COUNT = 20;
const CHECK = 'sleep 2';

export function merges(): Promise<Row[]> {
  return withCluster({}, async (cluster) => {
    async function debrief() {
      const { url } = createOrigin(cluster.dir);
      const verify = `[ "$DEBRIEF_RUN_KIND" != merge ] || ${CHECK}`;
      const tasks = await Promise.all(
        Array.from({ length: COUNT }, (_, n) =>
          cluster.runTask({ ...doing(`echo ${n} > file-${n}`), repo: { url }, verify }),
        ),
      );
      const ms = await timeMs(async () => {
        const { exitCode, all } = await cliOf(cluster).debrief([
          'merge',
          ...tasks.map(({ id }) => id),
          '--wait',
        ]);
        if (exitCode !== 0) throw new Error(`Not all were merged:\n${all}`);
      });
      return ms / 1000;
    }
    async function checksAlone() {
      const ms = await timeMs(async () => {
        for (let n = 0; n < COUNT; n++) await execa('/bin/sh', ['-c', CHECK]);
      });
      return ms / 1000;
    }
    const work =
      'Twenty merges into one target, each with a check of 2 s, against the checks alone';
    return [ratioRow(work, 's', await alternate(1, debrief, checksAlone), 'at most', 1.4)];
  });
}

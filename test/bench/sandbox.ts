import type { CreateTask } from '@debrief/shared/client';
import { createRepo } from '../support/git.ts';
import { finish, shellTask } from '../support/shell-agent.ts';
import { alternate, type Row, round, runToEnd, timeMs, withCluster } from './measure.ts';

const TARGET_MS = 300;

export function sandbox(): Promise<Row[]> {
  return withCluster({}, async (cluster) => {
    async function measure(work: string, task: CreateTask): Promise<Row> {
      const inside = () => timeMs(() => runToEnd(cluster, { ...task, sandbox: true }));
      const outside = () => timeMs(() => runToEnd(cluster, task));
      await alternate(1, inside, outside);
      const [measured, baseline] = await alternate(7, inside, outside);
      return {
        work,
        measured: `${round(measured)} ms`,
        baseline: `${round(baseline)} ms on the host`,
        result: `${round(measured - baseline)} ms more`,
        target: `at most ${TARGET_MS} ms more`,
        met: measured - baseline <= TARGET_MS,
      };
    }
    const whole = {
      ...shellTask(`echo work > file; ${finish()}`),
      repo: { url: createRepo(cluster.dir) },
      setup: 'true',
      verify: 'true',
    };
    return [
      await measure('A sandboxed task that only prints, POST to `completed`', shellTask(finish())),
      await measure('One with a repository, `setup`, a change and `verify`', whole),
    ];
  });
}

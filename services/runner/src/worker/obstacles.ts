// What keeps a runner from starting runs: the pause, a drain, its disk, and its account's holds.
import { type Hold, stops } from '@debrief/shared/fleet';
import { isPausedOrDrained, listAccountHolds } from '@debrief/shared/store';
import type { TaskRecord } from '@debrief/shared/task';
import { shareReads } from '@debrief/shared/util';
import type { Runner } from '../runner.ts';

export interface Obstacles {
  /** The runner starts no run of any agent. */
  standsStill: boolean;
  /** Expired ones too. */
  holds: Hold[];
}

/** Every claim reads them anew, since no run may start after a pause. Claims made together share the read. */
export function obstacleReader({ backend, settings, disk }: Runner): () => Promise<Obstacles> {
  return shareReads(async () => {
    const [off, holds, diskWorks] = await Promise.all([
      isPausedOrDrained(backend.store, settings.DEBRIEF_RUNNER_NAME),
      listAccountHolds(backend.store, settings.DEBRIEF_ACCOUNT),
      disk.works(),
    ]);
    return { standsStill: off || !diskWorks, holds };
  });
}

/** The hold on all of an agent's models. */
export function agentHold({ holds }: Obstacles, type: string): Hold | undefined {
  return holds.find(({ agent, model }) => agent === type && model === undefined);
}

export function modelHold({ holds }: Obstacles, task: TaskRecord): Hold | undefined {
  if (task.state !== 'queued') return undefined;
  return holds.find((hold) => hold.model !== undefined && stops(hold, task.assigned));
}

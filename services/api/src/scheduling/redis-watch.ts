import { probeRedis } from '@debrief/shared/queue';
import type { Backend } from '@debrief/shared/service';
import { every, type Loop } from '@debrief/shared/util';
import { findFault } from '../find-fault.ts';

const PROBE_MS = 2000;
const UNREACHABLE = 'Debrief cannot reach Redis. The task goes on when Redis is back.';

export interface RedisWatch extends Loop {
  /** Why Redis takes no jobs, as last seen. */
  fault(): string | undefined;
}

/** It probes in the background, so that no request waits on Redis. */
export function watchRedis({ redis, log }: Backend): RedisWatch {
  let fault: string | undefined;
  async function probe(): Promise<void> {
    const found = await findFault(probeRedis(redis), UNREACHABLE);
    if (found && found !== fault) log.warn({ cause: found }, 'Redis takes no jobs');
    fault = found;
  }
  return { ...every(PROBE_MS, probe, () => {}), fault: () => fault };
}

import { setTimeout as sleep } from 'node:timers/promises';
import { atMost, type Service } from '@debrief/shared/service';
import { every } from '@debrief/shared/util';

/** Wake-ups that come this close together share their queries. */
const GATHER_MS = 50;
/** After this the next batch starts anyway, since one parent may have 20,000 dependents to release. */
const PATIENCE_MS = 500;
const IDLE_MS = 60_000;

/** The ids that are added during one call of `handle` go together to the next. */
export function inBatches(
  handle: (ids: string[]) => Promise<void>,
  onError: (error: unknown) => void,
): Service & { add(id: string): void } {
  const ids = new Set<string>();
  const underWay = new Set<Promise<unknown>>();

  async function pass(): Promise<void> {
    if (ids.size === 0) return;
    const handled = handle([...ids])
      .catch(onError)
      .finally(() => underWay.delete(handled));
    underWay.add(handled);
    ids.clear();
    await atMost(PATIENCE_MS, handled);
    await sleep(GATHER_MS);
  }

  const loop = every(IDLE_MS, pass, onError);
  return {
    add(id) {
      ids.add(id);
      loop.nudge();
    },
    async stop() {
      await loop.stop();
      await Promise.all(underWay);
    },
  };
}

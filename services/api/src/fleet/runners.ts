import { countSlotsInUse, listLiveRunners, type Store } from '@debrief/shared/store';
import type { Runner } from '@debrief/shared/fleet';

/** Newest first. A slot counts as busy while a task's lease says so. */
export async function describeRunners(store: Store): Promise<Runner[]> {
  const [live, inUse] = await Promise.all([listLiveRunners(store), countSlotsInUse(store)]);
  const runners = live.map((runner) => {
    const { id, name, version, account, agents, labels, sandbox, slots, started_at, seen_at } =
      runner;
    const own = inUse.filter(({ runner_id }) => runner_id === id);
    const busy = Object.fromEntries(
      agents.map((type) => [type, own.find(({ agent }) => agent === type)?.count ?? 0]),
    );
    const { problem } = runner;
    return {
      name,
      version,
      account,
      agents,
      labels,
      sandbox,
      problem,
      slots,
      busy,
      started_at,
      seen_at,
    };
  });
  return runners.toSorted((a, b) => b.started_at.localeCompare(a.started_at));
}

// Keeps a run within its project's `max_running` and `daily_budget_usd`.
import {
  type Admission,
  freeBudget,
  freeSeats,
  type Limits,
  nextSeat,
  shareOfBudget,
} from '@debrief/shared/project';
import { listLiveRunners, measureLoad, recordSpending, type Store } from '@debrief/shared/store';
import {
  type RunRecord,
  type RunResult,
  spendsBudget,
  type TaskRecord,
} from '@debrief/shared/task';
import type { AgentAdapter } from '../agents/adapter.ts';

/** An agent takes no budget of 0. With this one it stops after its first call. */
const LEAST_SHARE_USD = 0.0001;

/** Nothing, if there is no room. The API sends the task's job again when there is. */
export async function admit(
  store: Store,
  limits: Limits,
  task: TaskRecord,
  adapter: AgentAdapter,
): Promise<Admission | undefined> {
  const load = await measureLoad(store, limits);
  if (freeSeats(limits, load) === 0) return undefined;
  const seat = nextSeat(load);
  if (limits.daily_budget_usd === undefined || !spendsBudget(task)) return { seat };
  if (freeBudget(limits, load) <= 0) return undefined;
  if (!reportsCost(adapter)) return { seat };

  const runners = (await listLiveRunners(store)).filter(({ agents }) =>
    agents.includes(adapter.type),
  );
  const slots = runners.reduce((sum, runner) => sum + runner.slots, 0) || 1;
  const usedUp = task.run?.reason === 'daily_budget' ? task.run.share_usd : undefined;
  return { seat, share_usd: shareOfBudget(limits, load, { slots, usedUp }) };
}

function reportsCost({ format, options }: AgentAdapter): boolean {
  return format === 'claude' || options.includes('max_budget_usd');
}

/**
 * Another run may have been given the same money between the look and the claim. Each looks again
 * once its own share is stored, so at least one of the two sees the other, and takes less.
 */
export async function confirmShare(
  store: Store,
  limits: Limits,
  run: RunRecord,
): Promise<RunRecord> {
  if (run.share_usd === undefined) return run;
  const load = await measureLoad(store, limits);
  const free = freeBudget(limits, {
    ...load,
    running: load.running.filter(({ id }) => id !== run.id),
  });
  return { ...run, share_usd: Math.max(LEAST_SHARE_USD, Math.min(run.share_usd, free)) };
}

/** Charges the run to its project. One that stopped at its share, and not at the task's own budget, is to go on. */
export async function settleShare(
  store: Store,
  { id, project, agent, cost_usd: earlier = 0 }: TaskRecord,
  { number, share_usd }: RunRecord,
  result: RunResult,
): Promise<RunResult> {
  const { ending, cost_usd } = result;
  if (project && cost_usd) await recordSpending(store, { task: id, number }, { project, cost_usd });
  const stopped = 'reason' in ending && ending.reason === 'budget';
  const ownLeft = (agent.max_budget_usd ?? Infinity) - earlier;
  // An agent that stops short of its share has a limit of its own, and would stop there for ever.
  const usedUp = share_usd !== undefined && share_usd < ownLeft && (cost_usd ?? 0) >= share_usd;
  if (!stopped || !usedUp) return result;
  const error = `The run used up its share of the daily budget of ${project}. The task goes on with another, if any is left.`;
  return { ...result, ending: { outcome: 'incomplete', reason: 'daily_budget', error } };
}

// How the CLI and the page explain a task that waits.
import { isHoldReason, type Reason } from '../task/reasons.ts';
import type { TaskRow } from '../task/schema.ts';
import type { Runner } from './schema.ts';

/** Any other reason, such as `verify` or `shutdown`, only says why a task is queued again. */
const KEEP_FROM_STARTING = new Set<Reason | undefined>([
  'scheduled',
  'paused',
  'no_runner',
  'queue_unavailable',
  'max_running',
  'daily_budget',
]);

export function awaitsSlot({ state, state_reason }: TaskRow): boolean {
  return state === 'queued' && !isHoldReason(state_reason) && !KEEP_FROM_STARTING.has(state_reason);
}

/** While a task waits to move, its `error` says why, and often nothing has gone wrong. */
export function labelOfError({ state }: TaskRow): string {
  return ['pending', 'queued', 'summarizing'].includes(state) ? 'Why' : 'Error';
}

/** Why a task that awaits a slot has none, if every runner that could take it is full. */
export function explainBusySlots(
  { agent: { type }, needs = [], sandbox }: Pick<TaskRow, 'agent' | 'needs' | 'sandbox'>,
  runners: Runner[],
): string | undefined {
  const fit = runners
    .filter(({ agents, draining, problem }) => agents.includes(type) && !draining && !problem)
    .filter((runner) => needs.every((label) => runner.labels?.includes(label)))
    .filter((runner) => !sandbox || runner.sandbox);
  const slots = fit.reduce((sum, runner) => sum + runner.slots, 0);
  const full = slots > 0 && fit.every((runner) => (runner.busy[type] ?? 0) >= runner.slots);
  return full ? `All slots are busy: ${slots} of ${slots} for ${type}.` : undefined;
}

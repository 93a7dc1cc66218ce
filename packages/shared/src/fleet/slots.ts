import type { TaskRow } from '../task/schema.ts';
import type { Runner } from './schema.ts';

/** Why a queued task with no `state_reason` waits, if every runner that could take it is full. */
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

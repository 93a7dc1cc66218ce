// How a project's daily budget keeps a queued task from starting.
import type { Wait } from './lifecycle/events.ts';
import type { TaskRecord } from './record.ts';

/**
 * As yesterday's runs drop out of the 24 hours, a spent budget comes back a few cents at a time.
 * Until this much is back, tasks start one by one and the rest stay blocked. Otherwise 1,000 tasks
 * would each be rewritten twice, and announced again, for every run that starts.
 */
export const RECOVERED_SHARE = 0.1;

/** A budget of which less than `RECOVERED_SHARE` is left. */
export interface LowBudget {
  project: string;
  budget_usd: number;
  spent: boolean;
}

type Budgeted = Pick<TaskRecord, 'project' | 'next_run' | 'state_reason' | 'blocked'>;

/** A merge calls no model. */
export function spendsBudget({ next_run }: Pick<TaskRecord, 'next_run'>): boolean {
  return next_run?.kind !== 'merge';
}

export function explainBudget(task: Budgeted, budgets: LowBudget[] = []): Wait | undefined {
  const low = budgets.find(({ project }) => project === task.project);
  const isBlocked = task.state_reason === 'daily_budget' && task.blocked;
  if (!low || !spendsBudget(task) || !(low.spent || isBlocked)) return undefined;
  const error = `The project ${low.project} has spent its daily budget of $${low.budget_usd}. The task goes on once earlier runs are 24 hours old, or daily_budget_usd is raised.`;
  return { reason: 'daily_budget', error, blocked: true };
}

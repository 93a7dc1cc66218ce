// Whether a project may start another run, and how much that run may spend.
import { roundCost } from '../task/limits.ts';
import type { RunRecord } from '../task/record.ts';
import type { Project } from './schema.ts';

export type Limits = Pick<Project, 'name' | 'max_running' | 'daily_budget_usd'>;

/**
 * A run of a project with limits takes a numbered seat. A unique index keeps two runs from holding
 * one, so two runners that both see room for one more cannot both start.
 */
export type Admission = Pick<RunRecord, 'seat' | 'share_usd'>;

export interface ProjectLoad {
  running: (Admission & { id: string })[];
  /** Of the runs that ended in the last 24 hours, and reported a cost. */
  spent_usd: number;
  costed_runs: number;
}

/** Below a quarter of an even share, a run would spend most of it on reading its conversation again. */
const SMALLEST_SHARE = 1 / 4;

export function hasLimits({ max_running, daily_budget_usd }: Limits): boolean {
  return max_running !== undefined || daily_budget_usd !== undefined;
}

export function freeSeats({ max_running = Infinity }: Limits, { running }: ProjectLoad): number {
  return Math.max(0, max_running - running.length);
}

/** The lowest, so that runners who claim at the same moment want the same one, and all but one look again. */
export function nextSeat({ running }: ProjectLoad): number {
  const taken = new Set(running.map(({ seat }) => seat));
  let seat = 0;
  while (taken.has(seat)) seat += 1;
  return seat;
}

/** What is neither spent, nor promised to a run in progress. */
export function freeBudget(
  { daily_budget_usd: budget }: Limits,
  { running, spent_usd }: ProjectLoad,
): number {
  if (budget === undefined) return Infinity;
  return roundCost(running.reduce((left, run) => left - (run.share_usd ?? 0), budget - spent_usd));
}

/**
 * An even share of what is free, among the `slots` runs that could go at once. It is no less than
 * the project's average run costs, and twice a share that the task has just used up, so that a long
 * task is interrupted only a few times.
 */
export function shareOfBudget(
  limits: Limits,
  load: ProjectLoad,
  { slots, usedUp = 0 }: { slots: number; usedUp?: number },
): number | undefined {
  const { daily_budget_usd: budget, max_running = Infinity } = limits;
  if (budget === undefined) return undefined;
  const atOnce = Math.min(slots, max_running);
  const sharing = load.running.filter(({ share_usd }) => share_usd !== undefined).length;
  const free = freeBudget(limits, load);
  const wanted = Math.max(
    free / Math.max(1, atOnce - sharing),
    (budget / atOnce) * SMALLEST_SHARE,
    load.spent_usd / Math.max(1, load.costed_runs),
    2 * usedUp,
  );
  return roundCost(Math.min(free, wanted));
}

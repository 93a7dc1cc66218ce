// What a project's limits are measured against.
import type { Limits, ProjectLoad } from '../project/limits.ts';
import { roundCost } from '../task/limits.ts';
import type { TaskOutline } from '../task/record.ts';
import type { Store } from './connect.ts';
import { keyOf, type TaskFilter } from './models.ts';

const DAY_MS = 24 * 3600 * 1000;
const LIMITS = { projection: { _id: 0, name: 1, max_running: 1, daily_budget_usd: 1 } };

/** The projects that have any, by name. */
export function listLimits(store: Store, names?: string[]): Promise<Limits[]> {
  const filter = {
    ...(names && { _id: { $in: names } }),
    $or: [{ max_running: { $exists: true } }, { daily_budget_usd: { $exists: true } }],
  };
  return store.persist(() => store.projects.find(filter, LIMITS).sort({ _id: 1 }).toArray());
}

export function listProjectsOf(store: Store, ids: string[]): Promise<string[]> {
  const filter = { _id: { $in: ids }, project: { $exists: true } };
  return store.persist(() => store.tasks.distinct('project', filter)) as Promise<string[]>;
}

/** Kept apart from the task, so that deleting the task gives no money back. */
export async function recordSpending(
  store: Store,
  run: { task: string; number: number },
  { project, cost_usd }: { project: string; cost_usd: number },
): Promise<void> {
  const _id = keyOf(run.task, run.number);
  const spending = { project, cost_usd, at: store.now() };
  await store.persist(() => store.spending.replaceOne({ _id }, spending, { upsert: true }));
}

export async function measureSpending(
  store: Store,
  project: string,
): Promise<Omit<ProjectLoad, 'running'>> {
  const pipeline = [
    { $match: { project, at: { $gt: new Date(store.now().getTime() - DAY_MS) } } },
    { $group: { _id: null, cost: { $sum: '$cost_usd' }, runs: { $sum: 1 } } },
  ];
  const [{ cost, runs } = { cost: 0, runs: 0 }] = await store.persist(() =>
    store.spending.aggregate<{ cost: number; runs: number }>(pipeline).toArray(),
  );
  return { spent_usd: roundCost(cost), costed_runs: runs };
}

/**
 * A run records its cost before it gives up its lease, and this reads them in the other order. So a
 * run that ends meanwhile may count twice, but is never missed.
 */
export async function measureLoad(store: Store, limits: Limits): Promise<ProjectLoad> {
  const { name: project, daily_budget_usd } = limits;
  const leased = await store.persist(() =>
    store.tasks
      .find(
        { lease_renewed_at: { $exists: true }, project },
        {
          projection: { 'run.id': 1, 'run.seat': 1, 'run.share_usd': 1 },
          hint: { lease_renewed_at: 1 },
        },
      )
      .toArray(),
  );
  const running = leased.flatMap(({ run }) => run ?? []);
  if (daily_budget_usd === undefined) return { running, spent_usd: 0, costed_runs: 0 };
  return { running, ...(await measureSpending(store, project)) };
}

/** Resumed tasks first, then by priority: the order that `jobsOwed` gives their jobs. */
const RANK = {
  $cond: ['$resumed', -1, { $indexOfArray: [['high', 'normal', 'low'], '$priority'] }],
};

/**
 * The project's first `count` tasks for each queue, most urgent first. Tasks that
 * wait for a GPU, or behind a hold, then keep none of the others from their turn.
 */
export async function findNextInLine(
  store: Store,
  project: string,
  { count, onlyMerges }: { count: number; onlyMerges: boolean },
): Promise<TaskOutline['id'][]> {
  const ready: TaskFilter = {
    project,
    status: { $in: ['working', 'blocked', 'waiting_on_you'] },
    state: 'queued',
    awaits_time: { $exists: false },
    lease_renewed_at: { $exists: false },
    backoff_until: { $not: { $gt: store.now().toISOString() } },
    // The opposite of `isSetAside`.
    $or: [
      { pin: { $exists: false } },
      { run: { $exists: true }, 'pin.status': { $ne: 'done' } },
      { 'next_run.kind': 'merge' },
    ],
    ...(onlyMerges && { 'next_run.kind': 'merge' }),
  };
  const line = {
    assigned: '$assigned',
    merges: { $eq: ['$next_run.kind', 'merge'] },
    needs: '$needs',
    secrets: '$secrets',
    sandbox: { $not: '$sandbox' },
  };
  const pipeline = [
    { $match: ready },
    { $project: { line, rank: RANK, position: 1 } },
    { $sort: { rank: 1, position: 1 } },
    { $group: { _id: '$line', ids: { $push: '$_id' } } },
    { $project: { ids: { $slice: ['$ids', count] } } },
  ];
  const lines = await store.persist(() =>
    store.tasks.aggregate<{ ids: string[] }>(pipeline).toArray(),
  );
  return lines.flatMap(({ ids }) => ids);
}

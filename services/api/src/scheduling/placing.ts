// To place a task that has not started is to queue it once its dependencies are done, move it to
// a fallback agent, or record why it waits. The task is read before the fleet and its dependencies,
// and saved only if it is unchanged, so a slow `no_runner` cannot overwrite a newer decision.
import { advanceOutline, type Backend } from '@debrief/shared/service';
import {
  getPause,
  getQueueSurvey,
  getStatuses,
  getTask,
  isInForce,
  listHoldsInForce,
  listLimits,
  listLiveSummarizers,
  type Store,
} from '@debrief/shared/store';
import {
  isSetAside,
  reviewDependencies,
  reviewSummarizers,
  type TaskEvent,
  type TaskOutline,
  type TaskRecord,
} from '@debrief/shared/task';
import { readRunners } from '../fleet/runners.ts';
import { withInheritance } from './inherit.ts';
import { type FleetWithLapsedHolds, routeWithoutChurn, LAPSED_MS } from './lapsed-holds.ts';
import { findLowBudgets } from './project-limits.ts';

/** Leaves connections free for requests while a long queue is rewritten. */
const WRITES_AT_ONCE = 16;
/** Well over the minute that a hold lasts after a failed login. */
const LONG_HOLD_MS = 2 * 60 * 1000;

export async function readFleet(
  store: Store,
): Promise<FleetWithLapsedHolds & { limited: string[] }> {
  const now = store.now();
  const [runners, pause, survey, projects, recent] = await Promise.all([
    readRunners(store),
    getPause(store),
    getQueueSurvey(store),
    listLimits(store),
    listHoldsInForce(store, new Date(now.getTime() - LAPSED_MS)),
  ]);
  const later = new Date(now.getTime() + LONG_HOLD_MS);
  return {
    runners,
    pause,
    limits: survey?.limits,
    budgets: await findLowBudgets(store, projects),
    // When a project's limits are lifted, the review of the backlog must send all of its jobs.
    limited: projects.map(({ name }) => name),
    holds: recent
      .filter((hold) => isInForce(hold, now))
      .map((hold) => ({ ...hold, long: isInForce(hold, later) })),
    lapsed: recent.filter((hold) => !isInForce(hold, now)),
  };
}

/** Places those that are pending, queued or summarizing. Returns every task as it now stands. */
export async function placeTasks<Read extends TaskOutline>(
  backend: Backend,
  tasks: Read[],
): Promise<(Read | TaskRecord)[]> {
  const decide = await prepareDecisions(backend.store, tasks);
  const placed: (Read | TaskRecord)[] = [];
  for (let from = 0; from < tasks.length; from += WRITES_AT_ONCE) {
    const batch = tasks.slice(from, from + WRITES_AT_ONCE);
    placed.push(...(await Promise.all(batch.map((task) => apply(backend, task, decide(task))))));
  }
  return placed;
}

async function prepareDecisions(
  store: Store,
  tasks: TaskOutline[],
): Promise<(task: TaskOutline) => TaskEvent | undefined> {
  const pending = tasks.filter(({ state }) => state === 'pending');
  const parents = [...new Set(pending.flatMap(({ depends_on = [] }) => depends_on))];
  const [statuses, fleet, summarizers] = await Promise.all([
    pending.length > 0 ? getStatuses(store, parents) : undefined,
    tasks.some(({ state }) => state === 'queued') ? readFleet(store) : undefined,
    tasks.some(({ state }) => state === 'summarizing') ? listLiveSummarizers(store) : [],
  ]);
  return (task) => {
    if (isSetAside(task)) return undefined;
    if (task.state === 'pending') return statuses && reviewDependencies(task, statuses);
    if (task.state === 'summarizing') return reviewSummarizers(task, summarizers.length);
    return task.state === 'queued' ? fleet && routeWithoutChurn(task, fleet) : undefined;
  };
}

async function apply<Read extends TaskOutline>(
  backend: Backend,
  task: Read,
  decided?: TaskEvent,
): Promise<Read | TaskRecord> {
  const event = await withInheritance(backend, task, decided);
  if (!event) return task;
  const advanced = await advanceOutline(backend, task, event);
  if (advanced && event.type !== 'released') return advanced.task;

  // Place it again: a released task now needs an agent, and a writer that got in first may have
  // seen an older fleet.
  const current = advanced?.task ?? (await getTask(backend.store, task.id));
  const [placed = task] = current ? await placeTasks(backend, [current]) : [];
  return placed;
}

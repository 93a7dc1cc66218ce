// A project with limits keeps its queue in MongoDB. Redis gets jobs only for as many of its tasks as
// may start, so a batch of 1,000 stands in front of nobody, and none of them is written while it
// waits. The runner's claim is what enforces the limits: it drops a job for which there is no room.
import { freeBudget, freeSeats, type Limits } from '@debrief/shared/project';
import { jobsOwed } from '@debrief/shared/queue';
import type { Backend, Service } from '@debrief/shared/service';
import {
  findNextInLine,
  getRows,
  listLimits,
  listLiveRunners,
  listProjectsOf,
  measureLoad,
  measureSpending,
  type Store,
} from '@debrief/shared/store';
import { type LowBudget, RECOVERED_SHARE, type TaskOutline } from '@debrief/shared/task';
import { every } from '@debrief/shared/util';
import { cached } from '../cache.ts';
import { logFailure } from '../log-failure.ts';
import { inBatches } from './batches.ts';
import { sendMissing } from './resend.ts';

const MAX_AGE_MS = 500;

export interface LimitedProjects extends Service {
  taskChanged(id: string): void;
  fleetChanged(): void;
  /** For a reply: says so if the task waits for one of its project's runs to end. */
  explain<Task extends TaskOutline>(task: Task): Promise<Task>;
}

export function startLimitedProjects(
  backend: Backend,
  intervalMs: number,
  onBudgetSpent: () => void,
): LimitedProjects {
  const { store } = backend;
  const onError = logFailure(backend.log, "keeping to projects' limits");
  const limited = cached(MAX_AGE_MS, () => listLimits(store));
  const waits = cached(MAX_AGE_MS, async () => explainWaits(store, await limited.get()));
  const spent = new Set<string>();

  /** Sends jobs for as many of the project's queued tasks as may start now. */
  async function sendNext(limits: Limits): Promise<void> {
    const { name, daily_budget_usd = Infinity } = limits;
    const load = await measureLoad(store, limits);
    if (load.spent_usd < daily_budget_usd) spent.delete(name);
    else if (!spent.has(name)) {
      spent.add(name);
      onBudgetSpent();
    }

    const slots = (await listLiveRunners(store)).reduce((sum, runner) => sum + runner.slots, 0);
    const count = Math.min(freeSeats(limits, load), slots);
    if (count === 0) return;
    const onlyMerges = freeBudget(limits, load) <= 0;
    const ids = await findNextInLine(store, name, { count, onlyMerges });
    const tasks = await getRows(store, ids);
    const inOrder = tasks.toSorted((a, b) => ids.indexOf(a.id) - ids.indexOf(b.id));
    await sendMissing(backend, inOrder.flatMap(jobsOwed));
  }

  async function sendNextOfEach(projects: Limits[]): Promise<void> {
    for (const limits of projects) await sendNext(limits);
  }

  const changed = inBatches(async (ids) => {
    if ((await limited.get()).length === 0) return;
    await sendNextOfEach(await listLimits(store, await listProjectsOf(store, ids)));
  }, onError);
  const all = every(intervalMs, async () => sendNextOfEach(await limited.refresh()), onError);

  return {
    taskChanged: (id) => changed.add(id),
    fleetChanged() {
      limited.clear();
      waits.clear();
      all.nudge();
    },
    async explain(task) {
      if (task.state !== 'queued' || task.state_reason || !task.project) return task;
      return { ...task, ...(await waits.get()).get(task.project) };
    },
    async stop() {
      await Promise.all([changed.stop(), all.stop()]);
    },
  };
}

export async function findLowBudgets(store: Store, projects: Limits[]): Promise<LowBudget[]> {
  const found = await Promise.all(
    projects.map(async ({ name: project, daily_budget_usd: budget_usd }) => {
      if (budget_usd === undefined) return [];
      const left = budget_usd - (await measureSpending(store, project)).spent_usd;
      return left <= budget_usd * RECOVERED_SHARE
        ? [{ project, budget_usd, spent: left <= 0 }]
        : [];
    }),
  );
  return found.flat();
}

type Explanation = Pick<TaskOutline, 'state_reason' | 'error'>;

async function explainWaits(store: Store, projects: Limits[]): Promise<Map<string, Explanation>> {
  const found = new Map<string, Explanation>();
  for (const limits of projects) {
    const { name, max_running } = limits;
    const load = await measureLoad(store, limits);
    if (freeSeats(limits, load) === 0) {
      const error = `The project ${name} has as many runs in progress as its max_running, ${max_running}.`;
      found.set(name, { state_reason: 'max_running', error });
    } else if (load.running.length > 0 && freeBudget(limits, load) <= 0) {
      found.set(name, {
        error: `What is left of the daily budget of ${name} is shared among its runs in progress.`,
      });
    }
  }
  return found;
}

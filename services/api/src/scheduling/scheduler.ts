// Places a waiting task as soon as a wake-up affects it: its dependency ends, a runner comes or
// goes, or a hold changes. If the wake-up is lost, the next sweep places the task. Each kind of
// wake-up has a loop of its own, so that a chain never waits while a long queue is being placed.
import type { State } from '@debrief/shared/client';
import type { Backend, Service } from '@debrief/shared/service';
import { pagePendingOn, pageQueuedAmong } from '@debrief/shared/store';
import { routeQueued, type TaskOutline, type TaskRecord } from '@debrief/shared/task';
import { cached } from '../cache.ts';
import { logFailure } from '../log-failure.ts';
import { startBacklogReview } from './backlog.ts';
import { inBatches } from './batches.ts';
import { describeOutage, withCurrentWait } from './current-wait.ts';
import { placeTasks, readFleet } from './placing.ts';
import { startLimitedProjects } from './project-limits.ts';
import { watchRedis } from './redis-watch.ts';
import { watchStartTimes } from './start-times.ts';

const FLEET_MAX_AGE_MS = 500;

export interface Scheduler extends Service {
  /** For a task that was just created or resumed. It never fails: the task is already stored. */
  place(task: TaskRecord): Promise<TaskRecord>;
  /** For a reply: the task with the latest word on why it waits. */
  explain<Task extends TaskOutline>(task: Task): Promise<Task>;
  /** When this changes, `explain` may say something else of every waiting task. */
  outage(): Promise<string>;
  statusChanged(id: string): void;
  taskChanged(id: string, state: State): void;
  fleetChanged(): void;
}

export function startScheduler(backend: Backend, leaseMs: number): Scheduler {
  const { store } = backend;
  const onError = logFailure(backend.log, 'placing tasks');
  const fleet = cached(FLEET_MAX_AGE_MS, () => readFleet(store));

  async function placeAll(pages: AsyncIterable<TaskOutline[]>): Promise<void> {
    for await (const page of pages) await placeTasks(backend, page);
  }

  const dependents = inBatches((ids) => placeAll(pagePendingOn(store, ids)), onError);
  // A run that met a limit is queued again by its runner, and may have a fallback. One that is
  // queued during a pause, or past its project's budget, must say so.
  const requeued = inBatches(async (ids) => {
    const { holds, pause, limited } = await fleet.get();
    if (holds.length > 0 || pause || limited.length > 0)
      await placeAll(pageQueuedAmong(store, ids));
  }, onError);
  const backlog = startBacklogReview(backend, leaseMs / 3);
  const redis = watchRedis(backend);
  const startTimes = watchStartTimes(backend);
  const projects = startLimitedProjects(backend, leaseMs / 3, placeBacklog);

  function placeBacklog(): void {
    fleet.clear();
    backlog.nudge();
  }

  return {
    async place(task) {
      try {
        if (task.state === 'queued' && !routeQueued(task, await fleet.get())) return task;
        const [placed = task] = await placeTasks(backend, [task]);
        return placed;
      } catch (error) {
        onError(error);
        return task;
      }
    },
    async explain(task) {
      if (task.state !== 'queued' && task.state !== 'summarizing') return task;
      return projects.explain(withCurrentWait(task, await fleet.get(), redis.fault()));
    },
    outage: async () => describeOutage(await fleet.get(), redis.fault()),
    statusChanged: (id) => dependents.add(id),
    taskChanged(id, state) {
      if (state === 'queued') requeued.add(id);
      if (state !== 'running') projects.taskChanged(id);
    },
    fleetChanged() {
      placeBacklog();
      projects.fleetChanged();
    },
    async stop() {
      const parts = [dependents, requeued, backlog, redis, startTimes, projects];
      await Promise.all(parts.map((part) => part.stop()));
    },
  };
}

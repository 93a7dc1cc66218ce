// Places a waiting task as soon as a wake-up affects it: its dependency ends, a runner comes or
// goes, or a hold changes. If the wake-up is lost, the next sweep places the task.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Backend, Service } from '@debrief/shared/service';
import { every } from '@debrief/shared/util';
import { getTask, pageInState, pagePendingOn } from '@debrief/shared/store';
import { routeQueued, type TaskOutline, type TaskRecord } from '@debrief/shared/task';
import { cached } from '../cache.ts';
import { logFailure } from '../log-failure.ts';
import { placeTasks, readFleet } from './placing.ts';

const FLEET_MAX_AGE_MS = 500;
/** Wake-ups that come this close together share their queries. */
const GATHER_MS = 50;
const IDLE_MS = 60_000;

export interface Scheduler extends Service {
  /** For a task that was just created or resumed. It never fails: the task is already stored. */
  place(task: TaskRecord): Promise<TaskRecord>;
  statusChanged(id: string): void;
  taskQueued(id: string): void;
  fleetChanged(): void;
}

export function startScheduler(backend: Backend): Scheduler {
  const { store } = backend;
  const onError = logFailure(backend.log, 'placing tasks');
  const fleet = cached(FLEET_MAX_AGE_MS, () => readFleet(store));
  const noChanges = (): Changes => ({ parents: new Set(), queued: new Set(), fleet: false });
  let changes = noChanges();

  /** Whatever arrives during one pass is handled together in the next. */
  async function placeAffected(): Promise<void> {
    const { parents, queued, fleet: fleetChanged } = changes;
    changes = noChanges();
    if (parents.size > 0) await placeAll(pagePendingOn(store, [...parents]));
    if (fleetChanged) await placeAll(pageInState(store, 'queued'));
    // A run that met a limit is queued again by its runner, and may have a fallback.
    else if (queued.size > 0 && (await fleet.get()).holds.length > 0) await placeEach(queued);
    await sleep(GATHER_MS);
  }

  async function placeAll(pages: AsyncIterable<TaskOutline[]>): Promise<void> {
    for await (const page of pages) await placeTasks(backend, page);
  }

  async function placeEach(ids: Iterable<string>): Promise<void> {
    for (const id of ids) {
      const task = await getTask(store, id);
      if (task) await placeTasks(backend, [task]);
    }
  }

  const loop = every(IDLE_MS, placeAffected, onError);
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
    statusChanged(id) {
      changes.parents.add(id);
      loop.nudge();
    },
    taskQueued(id) {
      changes.queued.add(id);
      loop.nudge();
    },
    fleetChanged() {
      fleet.clear();
      changes.fleet = true;
      loop.nudge();
    },
    stop: () => loop.stop(),
  };
}

interface Changes {
  /** Tasks whose status changed, which may release or block their dependents. */
  parents: Set<string>;
  queued: Set<string>;
  fleet: boolean;
}

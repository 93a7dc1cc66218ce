// Places tasks as soon as something happens to them. Whatever it misses, the sweep makes good.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Backend, Service } from '@debrief/shared/service';
import { every } from '@debrief/shared/util';
import { getTask, pageInState, pagePendingOn } from '@debrief/shared/store';
import { routeQueued, type TaskOutline, type TaskRecord } from '@debrief/shared/task';
import { logFailure } from '../failures.ts';
import { cached } from '../sharing.ts';
import { placeTasks, readFleet } from './placing.ts';

const FLEET_MAX_AGE_MS = 500;
/** A busy fleet's news is handled in batches, not with a query for each task. */
const GATHER_MS = 50;
const IDLE_MS = 60_000;

export interface Dispatcher extends Service {
  /** For a task that was just created or resumed. It never fails: the task is already stored. */
  place(task: TaskRecord): Promise<TaskRecord>;
  statusChanged(id: string): void;
  taskQueued(id: string): void;
  fleetChanged(): void;
}

export function startDispatcher(backend: Backend): Dispatcher {
  const { store } = backend;
  const onError = logFailure(backend.log, 'placing tasks');
  const fleet = cached(FLEET_MAX_AGE_MS, () => readFleet(store));
  const noNews = (): News => ({ parents: new Set(), queued: new Set(), fleet: false });
  let news = noNews();

  /** Whatever arrives during one pass is handled together in the next. */
  async function catchUp(): Promise<void> {
    const { parents, queued, fleet: fleetChanged } = news;
    news = noNews();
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

  const loop = every(IDLE_MS, catchUp, onError);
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
      news.parents.add(id);
      loop.nudge();
    },
    taskQueued(id) {
      news.queued.add(id);
      loop.nudge();
    },
    fleetChanged() {
      fleet.clear();
      news.fleet = true;
      loop.nudge();
    },
    stop: () => loop.stop(),
  };
}

interface News {
  /** Tasks whose dependents need a look. */
  parents: Set<string>;
  queued: Set<string>;
  fleet: boolean;
}

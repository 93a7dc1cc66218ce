// Applies what routing decides. A task is always read before the facts that it is judged by, and
// changed only if it is still as it was read, so that an older decision cannot undo a newer one.
import { advanceIfUnchanged, type Backend } from '@debrief/shared/service';
import {
  getStatuses,
  getTask,
  listHoldsInForce,
  listLiveRunners,
  type Store,
} from '@debrief/shared/store';
import {
  type Fleet,
  reviewDependencies,
  routeQueued,
  type TaskEvent,
  type TaskOutline,
  type TaskRecord,
} from '@debrief/shared/task';

/** Leaves connections free for requests while a long queue is rewritten. */
const WRITES_AT_ONCE = 16;

export async function readFleet(store: Store): Promise<Fleet> {
  const [runners, holds] = await Promise.all([listLiveRunners(store), listHoldsInForce(store)]);
  return { runners, holds };
}

/** Releases, routes or explains those that have not started. Returns the tasks as it left them. */
export async function placeTasks<Read extends TaskOutline>(
  backend: Backend,
  tasks: Read[],
): Promise<(Read | TaskRecord)[]> {
  const decide = await readFacts(backend.store, tasks);
  const placed: (Read | TaskRecord)[] = [];
  for (let from = 0; from < tasks.length; from += WRITES_AT_ONCE) {
    const batch = tasks.slice(from, from + WRITES_AT_ONCE);
    placed.push(...(await Promise.all(batch.map((task) => apply(backend, task, decide(task))))));
  }
  return placed;
}

async function readFacts(
  store: Store,
  tasks: TaskOutline[],
): Promise<(task: TaskOutline) => TaskEvent | undefined> {
  const pending = tasks.filter(({ state }) => state === 'pending');
  const parents = [...new Set(pending.flatMap(({ depends_on = [] }) => depends_on))];
  const [statuses, fleet] = await Promise.all([
    pending.length > 0 ? getStatuses(store, parents) : undefined,
    tasks.some(({ state }) => state === 'queued') ? readFleet(store) : undefined,
  ]);
  return (task) => {
    if (task.state === 'pending') return statuses && reviewDependencies(task, statuses);
    return task.state === 'queued' ? fleet && routeQueued(task, fleet) : undefined;
  };
}

async function apply<Read extends TaskOutline>(
  backend: Backend,
  task: Read,
  event?: TaskEvent,
): Promise<Read | TaskRecord> {
  if (!event) return task;
  // The steps that place a task take only its outline, so the blank is neither read nor saved.
  const advanced = await advanceIfUnchanged(backend, { instructions: '', ...task }, event);
  if (advanced && event.type !== 'released') return advanced.task;

  // It now needs a route; or another writer got in first, perhaps with older facts.
  const current = advanced?.task ?? (await getTask(backend.store, task.id));
  const [placed = task] = current ? await placeTasks(backend, [current]) : [];
  return placed;
}

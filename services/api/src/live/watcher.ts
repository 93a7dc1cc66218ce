// Wakes the requests that wait on a task when it changes. All who watch one task share each read of it.
import type { Backend, Service } from '@debrief/shared/service';
import { every } from '@debrief/shared/util';
import { getRevisions, getTask } from '@debrief/shared/store';
import type { Status, TaskRecord } from '@debrief/shared/task';
import { logFailure } from '../log-failure.ts';

const POLL_MS = 1000;

export interface View {
  task: TaskRecord;
  /** By `performance.now()`. A read of output that began earlier may have missed some. */
  asOf: number;
}

export interface Watcher extends Service {
  /**
   * Yields the task at once, and again whenever it or its output may have changed, until it is
   * deleted or the signal aborts. With `settled`, it is not woken while the task is `working`.
   */
  watch(id: string, signal: AbortSignal, options?: { settled?: boolean }): AsyncGenerator<View>;
  /** A task that was deleted has no status. */
  taskChanged(id: string, status?: Status): void;
  outputStored(id: string): void;
}

interface Watched {
  listeners: Set<(inProgress: boolean) => void>;
  /** Absent once it may be out of date. */
  read?: Promise<TaskRecord | undefined>;
  /** Of the latest read. */
  rev?: number;
  asOf: number;
}

export function startWatcher({ store, log }: Backend): Watcher {
  const tasks = new Map<string, Watched>();

  function tell(
    id: string,
    { changed, inProgress }: Record<'changed' | 'inProgress', boolean>,
  ): void {
    const watched = tasks.get(id);
    if (!watched) return;
    if (changed) watched.read = undefined;
    watched.asOf = performance.now();
    for (const listener of watched.listeners) listener(inProgress);
  }

  function read(id: string, watched: Watched): Promise<TaskRecord | undefined> {
    watched.read ??= getTask(store, id).then((task) => {
      watched.rev = task?.rev;
      watched.asOf = performance.now();
      return task;
    });
    return watched.read;
  }

  /**
   * A new watcher may just have answered the task, with the wake-up still on its way. Only the
   * revision is asked for, so that 100 watchers of a 3 MB task do not each hold a copy.
   */
  async function forgetIfOutdated(id: string, watched: Watched): Promise<void> {
    const shared = watched.read;
    if (!shared) return;
    const [known, revisions] = await Promise.all([
      shared.catch(() => undefined),
      getRevisions(store, [id]),
    ]);
    if (known && known.rev === revisions.get(id)) watched.asOf = performance.now();
    else if (watched.read === shared) watched.read = undefined;
  }

  async function poll(): Promise<void> {
    const ids = [...tasks.keys()];
    if (ids.length === 0) return;
    const revisions = await getRevisions(store, ids);
    for (const id of ids) {
      const changed = revisions.get(id) !== tasks.get(id)?.rev;
      tell(id, { changed, inProgress: !changed });
    }
  }

  const loop = every(POLL_MS, poll, logFailure(log, 'watching tasks'));
  return {
    async *watch(id, signal, { settled = false } = {}) {
      const watched = tasks.get(id) ?? { listeners: new Set(), asOf: 0 };
      let wake = (): void => {};
      const onAbort = (): void => wake();
      const listener = (inProgress: boolean): void => {
        if (!(settled && inProgress)) wake();
      };
      tasks.set(id, watched);
      watched.listeners.add(listener);
      signal.addEventListener('abort', onAbort);
      try {
        await forgetIfOutdated(id, watched);
        while (!signal.aborted) {
          const woken = new Promise<void>((resolve) => {
            wake = resolve;
          });
          const task = await read(id, watched);
          if (!task) return;
          yield { task, asOf: watched.asOf };
          await woken;
        }
      } finally {
        signal.removeEventListener('abort', onAbort);
        watched.listeners.delete(listener);
        if (watched.listeners.size === 0) tasks.delete(id);
      }
    },
    taskChanged: (id, status) => tell(id, { changed: true, inProgress: status === 'working' }),
    outputStored: (id) => tell(id, { changed: false, inProgress: true }),
    stop: () => loop.stop(),
  };
}

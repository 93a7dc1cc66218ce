// The pull requests of one repository. A poll asks the forge once what has changed, and visits only
// the tasks that are due, one at a time.
import type { Service } from '@debrief/shared/service';
import { getTask, type Pulling } from '@debrief/shared/store';
import { every } from '@debrief/shared/util';
import { ForgeError } from '../forge/http.ts';
import { reportFault, tend } from './tend.ts';
import { type Context, Outdated, Visit } from './visit.ts';

/** Forges count whole seconds, and stamp a change a moment before it can be read. */
const CLOCK_SLACK_MS = 2000;
/** When to look again at a merge for which the forge was not yet ready. */
const SOON_MS = 3000;

export interface Repository extends Service {
  /** `tasks` are all of the repository's. */
  poll(tasks: Pulling[]): void;
  visit(tasks: Pulling[]): void;
  isIdle(): boolean;
}

export function startRepository(
  context: Context,
  stopping: AbortSignal,
  onError: (error: unknown) => void,
): Repository {
  const { forge, backend } = context;
  const due = new Set<string>();
  /** These wait for the next poll. Noting a fault changes the task, which would make it due again. */
  const failed = new Set<string>();
  /** When each pull request last changed on the forge, and the time up to which that is known. */
  const changes = new Map<number, number>();
  let knownUntil: number | undefined;
  let polled: Pulling[] | undefined;
  let busy = false;

  async function work(): Promise<void> {
    const tasks = polled;
    polled = undefined;
    busy = true;
    try {
      if (tasks) await poll(tasks);
      for (const id of due) {
        if (stopping.aborted) return;
        due.delete(id);
        if (!failed.has(id)) await visit(id).catch(onError);
      }
    } finally {
      busy = false;
    }
  }

  async function poll(tasks: Pulling[]): Promise<void> {
    failed.clear();
    try {
      await readChanges(tasks);
    } catch (error) {
      if (!(error instanceof ForgeError) || stopping.aborted) throw error;
      backend.log.warn({ cause: error.message }, 'cannot poll a forge');
      // An outage is not worth a write to 200 tasks that want nothing of the forge.
      for (const { id } of error.temporary ? tasks.filter(isOwed) : tasks) await visit(id, error);
      return;
    }
    for (const task of tasks) {
      if (isOwed(task) || hasChanged(task) || awaitsChecks(task)) due.add(task.id);
    }
  }

  async function readChanges(tasks: Pulling[]): Promise<void> {
    const readTimes = tasks.flatMap(({ forge_notes }) => forge_notes?.read_at ?? []);
    if (readTimes.length === 0) return;
    const since = (knownUntil ?? Math.min(...readTimes)) - CLOCK_SLACK_MS;
    const before = forge.now();
    for (const [number, time] of await forge.changedSince(since)) changes.set(number, time);
    // A time from before the request, so that nothing that changed during it is passed over.
    knownUntil = before || knownUntil;
  }

  function hasChanged({ pull, forge_notes }: Pick<Pulling, 'pull' | 'forge_notes'>): boolean {
    const changedAt = pull && changes.get(pull.number);
    return changedAt !== undefined && changedAt + CLOCK_SLACK_MS > (forge_notes?.read_at ?? 0);
  }

  async function visit(id: string, fault?: ForgeError): Promise<void> {
    const task = await getTask(backend.store, id);
    if (!task) return;
    const current = new Visit(context, task);
    try {
      if (fault) throw fault;
      await tend(current, isOwed(task) || hasChanged(task));
      if (current.again) setTimeout(() => visitSoon(id), SOON_MS).unref();
    } catch (error) {
      // The task changed during the visit. That change causes another visit, so nothing is lost.
      if (error instanceof Outdated || stopping.aborted) return;
      failed.add(id);
      if (!(error instanceof ForgeError)) throw error;
      if (!fault) backend.log.warn({ task: id, cause: error.message }, 'the forge failed');
      await reportFault(current, error);
    }
  }

  function visitSoon(id: string): void {
    due.add(id);
    loop.nudge();
  }

  // The interval is the longest that Node allows, so the work runs only on `loop.nudge()`.
  const loop = every(2 ** 31 - 1, work, onError, { atOnce: false });
  return {
    poll(tasks) {
      polled = tasks;
      loop.nudge();
    },
    visit(tasks) {
      for (const task of tasks) if (task.rev !== task.forge_notes?.rev) visitSoon(task.id);
    },
    isIdle: () => !busy && due.size === 0,
    stop: () => loop.stop(),
  };
}

/** The task has changed since its pull request was read, or wants something of the forge. */
function isOwed({ rev, status, git, pull, merge, forge_notes }: Pulling): boolean {
  if (!pull) return git?.pushed === true;
  return status !== 'working' && (rev !== forge_notes?.rev || merge?.step === 'forge');
}

function awaitsChecks({ status, forge_notes }: Pulling): boolean {
  return status !== 'working' && forge_notes?.waiting_since !== undefined;
}

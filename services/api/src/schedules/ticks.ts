// Makes one task for each tick of each schedule. A tick is first recorded as owed, and its task is
// then created under an idempotency key. So any API can finish a tick that another died in, and
// however many do, there is one task.
import type { Service } from '@debrief/shared/service';
import {
  deleteScheduleState,
  findByIdempotencyKey,
  getProject,
  getRows,
  insertScheduleState,
  listScheduledProjects,
  listScheduleStates,
  moveSchedule,
  type Store,
  type StoredSchedule,
} from '@debrief/shared/store';
import { every } from '@debrief/shared/util';
import type { Api } from '../api.ts';
import { ProblemError } from '../http/problem.ts';
import { logFailure } from '../log-failure.ts';
import { createTask } from '../tasks/create.ts';
import { callerOfSchedule } from './check.ts';
import { nextTick, type Timing } from './cron.ts';

const POLL_MS = 500;

interface Tracked {
  project: string;
  name: string;
  timing: Timing;
  state: StoredSchedule;
}

export function startSchedules(api: Api): Service {
  const { store, log } = api.backend;
  const onError = logFailure(log, 'the schedules');
  async function pass(): Promise<void> {
    for (const schedule of await trackSchedules(store)) await tick(api, schedule).catch(onError);
  }
  return every(POLL_MS, pass, onError);
}

/** A schedule that is new, or has a new time, counts from now. Returns the others. */
export async function trackSchedules(store: Store): Promise<Tracked[]> {
  // Before the projects, so that the state of a schedule that was just added is not taken for a leftover.
  const states = new Map((await listScheduleStates(store)).map((state) => [state._id, state]));
  const tracked: Tracked[] = [];
  for (const { name: project, schedules = [] } of await listScheduledProjects(store)) {
    for (const { name, cron, timezone = 'UTC' } of schedules) {
      const [id, timing, line] = [`${project}/${name}`, { cron, timezone }, `${cron} ${timezone}`];
      const state = states.get(id);
      states.delete(id);
      if (state?.line === line) {
        tracked.push({ project, name, timing, state });
        continue;
      }
      const fresh = { line, next: nextTick(timing, store.now()) };
      await (state ? moveSchedule(store, state, fresh) : insertScheduleState(store, id, fresh));
    }
  }
  for (const leftover of states.values()) await deleteScheduleState(store, leftover);
  return tracked;
}

async function tick(api: Api, schedule: Tracked): Promise<void> {
  const { store } = api.backend;
  const state = schedule.state.owed ? schedule.state : await takeTick(api, schedule);
  if (!state?.owed) return;
  const task = await createOwed(api, schedule, state.owed);
  await moveSchedule(store, state, { owed: undefined, last_task: task ?? state.last_task });
}

/** After downtime, all the ticks that were missed count as one. */
async function takeTick(
  { backend: { store, log } }: Api,
  { project, name, timing, state }: Tracked,
): Promise<StoredSchedule | undefined> {
  const now = store.now();
  if (state.next > now) return undefined;
  const skipped = await isOpen(store, state.last_task);
  const owed = skipped ? undefined : `${state.next.toISOString()}/${state.step}`;
  const moved = await moveSchedule(store, state, { owed, next: nextTick(timing, now, state.next) });
  if (moved && skipped) {
    log.info(
      { project, schedule: name, task: state.last_task },
      'skipped a tick, since its last task is still open',
    );
  }
  return moved;
}

/** Whether the task is still working, waits on a person, or has work that is not merged. */
async function isOpen(store: Store, id: string | undefined): Promise<boolean> {
  const [task] = id ? await getRows(store, [id]) : [];
  if (!task || task.status === 'cancelled') return false;
  const landing = task.landing?.state ?? 'merged';
  if (task.status === 'done') return landing !== 'merged' && landing !== 'closed';
  return task.status === 'working' || landing !== 'closed';
}

/** Returns the task's id, or nothing if the schedule is gone or its task is refused. */
async function createOwed(
  api: Api,
  { project, name }: Tracked,
  key: string,
): Promise<string | undefined> {
  const { store, log } = api.backend;
  const caller = callerOfSchedule(name);
  const schedule = (await getProject(store, project))?.schedules?.find(
    (each) => each.name === name,
  );
  try {
    return (
      schedule && (await createTask(api, { ...schedule.task, project }, { caller, key })).task.id
    );
  } catch (error) {
    if (!(error instanceof ProblemError)) throw error;
    // The schedule may have been edited since another API created this tick's task.
    const earlier = await findByIdempotencyKey(store, `${caller.name}:${key}`);
    if (!earlier)
      log.error({ project, schedule: name, cause: error.message }, 'a scheduled task was refused');
    return earlier?.id;
  }
}

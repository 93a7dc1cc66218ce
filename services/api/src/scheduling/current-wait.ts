// Adds to a reply the reasons for a wait that are not stored. When Redis goes down, for example,
// writing that on each of 20,000 queued tasks, and erasing it a minute later, would cost too much.
// The same goes for a runner that has lost its Redis, and for a hold's latest end.
import { type Fleet, type Reason, routeQueued, type TaskOutline } from '@debrief/shared/task';

/** The reasons that a reply may give although they are not stored. */
export const ADDED_REASONS: Reason[] = ['queue_unavailable', 'no_runner', 'max_running'];

const CUT_OFF = 'It cannot use Redis, although the API can. Check its REDIS_URL and its network.';

/** A runner whose Redis does not answer reports an empty `redis_id`. */
interface FleetWithRedis extends Fleet {
  runners: (Fleet['runners'][number] & { redis_id?: string })[];
}

/** Changes when Redis fails or recovers, for the API or for a runner. Empty while all is well. */
export function describeOutage({ runners }: FleetWithRedis, redisFault = ''): string {
  const cutOff = runners.filter(({ redis_id }) => redis_id === '').map(({ name }) => name);
  return redisFault + cutOff.toSorted().join();
}

/** The task as a client should see it now. Its status and revision stay as they are. */
export function withCurrentWait<Task extends TaskOutline>(
  task: Task,
  fleet: FleetWithRedis,
  redisFault: string | undefined,
): Task {
  const { state, state_reason } = task;
  if (awaitsOnlyItsJob(task, fleet)) {
    if (redisFault) return { ...task, state_reason: 'queue_unavailable', error: redisFault };
    const error = state === 'queued' ? explainCutOff(task, fleet) : undefined;
    if (error) return { ...task, state_reason: 'no_runner', error };
  }
  const event = state === 'queued' && task.held_until ? routeQueued(task, fleet) : undefined;
  if (event?.type !== 'waiting' || event.wait.reason !== state_reason) return task;
  return { ...task, error: event.wait.error, held_until: event.wait.held_until };
}

/** A reason such as `shutdown` or `verify` only says why it is queued again, and stops nothing. */
function awaitsOnlyItsJob(task: TaskOutline, fleet: Fleet): boolean {
  if (task.state === 'summarizing') return !task.state_reason;
  return task.state === 'queued' && (!task.state_reason || !routeQueued(task, fleet));
}

function explainCutOff(task: TaskOutline, fleet: FleetWithRedis): string | undefined {
  const runners = fleet.runners.map((runner) =>
    runner.redis_id === '' ? { ...runner, problem: CUT_OFF } : runner,
  );
  const event = routeQueued(task, { ...fleet, runners });
  const error = event?.type === 'waiting' ? event.wait.error : undefined;
  return error?.includes(CUT_OFF) ? error : undefined;
}

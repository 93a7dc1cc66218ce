// What is stored says why a task waits, but not what changes too often to be written on each of
// thousands: the end of a hold that keeps returning, a Redis that takes no jobs, or a runner that
// has lost its Redis.
import { setTimeout as sleep } from 'node:timers/promises';
import { explainRefusal, probeRedis } from '@debrief/shared/queue';
import type { Backend } from '@debrief/shared/service';
import { type Fleet, type Reason, routeQueued, type TaskOutline } from '@debrief/shared/task';
import { every, type Loop } from '@debrief/shared/util';

/** The reasons that a reply may give although they are not stored. */
export const ADDED_REASONS: Reason[] = ['queue_unavailable', 'no_runner', 'max_running'];

const PROBE_MS = 2000;
const UNREACHABLE = 'Debrief cannot reach Redis. The task goes on when Redis is back.';
const CUT_OFF = 'It cannot use Redis, although the API can. Check its REDIS_URL and its network.';

/** A runner whose Redis does not answer reports an empty `redis_id`. */
interface FleetWithRedis extends Fleet {
  runners: (Fleet['runners'][number] & { redis_id?: string })[];
}

export interface RedisWatch extends Loop {
  /** Why Redis takes no jobs, as last seen. */
  fault(): string | undefined;
}

/** It probes in the background, so that no request waits on Redis. */
export function watchRedis({ redis, log }: Backend): RedisWatch {
  let fault: string | undefined;
  async function probe(): Promise<void> {
    const answer = probeRedis(redis).then(
      () => undefined,
      (error: unknown) => explainRefusal(error) ?? UNREACHABLE,
    );
    const found = await Promise.race([answer, sleep(PROBE_MS, UNREACHABLE, { ref: false })]);
    if (found && found !== fault) log.warn({ cause: found }, 'Redis takes no jobs');
    fault = found;
  }
  return { ...every(PROBE_MS, probe, () => {}), fault: () => fault };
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

// A hold after a failed login ends each minute, so that one run can try again, and is then raised
// anew. Were every waiting task to follow that, 2,000 of them would cost 4,000 writes a minute.
import { type Hold, stops } from '@debrief/shared/fleet';
import { type Fleet, routeQueued, type TaskEvent, type TaskOutline } from '@debrief/shared/task';

/** How long after a hold's end it is still expected back, unless a run succeeds first. */
export const TRIAL_MS = 5 * 60 * 1000;

export interface FleetOnTrial extends Fleet {
  /** Holds that have just ended, and that no run has yet confirmed or disproved. */
  lapsed: Hold[];
}

/** As `routeQueued`, but it leaves a task alone that is well placed whichever way the trial goes. */
export function routeSteadily(task: TaskOutline, fleet: FleetOnTrial): TaskEvent | undefined {
  const event = routeQueued(task, fleet);
  if (!isNews(task, event)) return undefined;
  // Its own agent is out for hours, say, and nothing else may be queued to try the other one.
  if (event?.type === 'rerouted' && isHeldForLong(task, fleet)) return event;
  const holds = [...fleet.holds, ...fleet.lapsed];
  return isNews(task, routeQueued(task, { ...fleet, holds })) ? event : undefined;
}

function isHeldForLong({ assigned }: TaskOutline, { holds }: Fleet): boolean {
  return holds.some((hold) => stops(hold, assigned) && hold.long);
}

/** A hold's new end and wording are no news: replies take them from the hold itself. */
function isNews(task: TaskOutline, event: TaskEvent | undefined): boolean {
  if (event?.type !== 'waiting') return event !== undefined;
  const { reason, error, held_until, blocked } = event.wait;
  if (reason !== task.state_reason || Boolean(blocked) !== Boolean(task.blocked)) return true;
  return held_until && task.held_until
    ? false
    : error !== task.error || held_until !== task.held_until;
}

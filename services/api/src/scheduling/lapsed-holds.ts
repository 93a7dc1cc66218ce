// A hold after a failed login ends each minute, so that one run can try again, and is then raised
// anew. Were every waiting task to follow that, 2,000 of them would cost 4,000 writes a minute.
import { type Hold, stops } from '@debrief/shared/fleet';
import { type Fleet, routeQueued, type TaskEvent, type TaskOutline } from '@debrief/shared/task';

/** How long after a hold's end it is still expected back, unless a run succeeds first. */
export const LAPSED_MS = 5 * 60 * 1000;

export interface FleetWithLapsedHolds extends Fleet {
  /** Holds that have just ended, and that no run has yet confirmed or disproved. */
  lapsed: Hold[];
}

/** As `routeQueued`, but it leaves a task alone that would move straight back if a lapsed hold returned. */
export function routeWithoutChurn(
  task: TaskOutline,
  fleet: FleetWithLapsedHolds,
): TaskEvent | undefined {
  const event = routeQueued(task, fleet);
  if (!needsWrite(task, event)) return undefined;
  // If its own agent is held for hours, it moves anyway: no other task may be there to try the fallback.
  if (event?.type === 'rerouted' && isHeldForLong(task, fleet)) return event;
  const holds = [...fleet.holds, ...fleet.lapsed];
  return needsWrite(task, routeQueued(task, { ...fleet, holds })) ? event : undefined;
}

function isHeldForLong({ assigned }: TaskOutline, { holds }: Fleet): boolean {
  return holds.some((hold) => stops(hold, assigned) && hold.long);
}

/** A hold's new end or wording is not worth a write: replies take them from the hold itself. */
function needsWrite(task: TaskOutline, event: TaskEvent | undefined): boolean {
  if (event?.type !== 'waiting') return event !== undefined;
  const { reason, error, held_until, blocked } = event.wait;
  if (reason !== task.state_reason || Boolean(blocked) !== Boolean(task.blocked)) return true;
  return held_until && task.held_until
    ? false
    : error !== task.error || held_until !== task.held_until;
}

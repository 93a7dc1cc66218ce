// Steps of a task that has not started.
import { isSameChoice } from '../../fleet/choice.ts';
import type { TaskOutline } from '../record.ts';
import type { AgentChoice, RunKind } from '../schema.ts';
import { explainSchedule } from '../standstill.ts';
import { isSetAside } from '../status.ts';
import { type EventOf, type Patch, STALE, type Step, UNCHANGED, type Wait } from './events.ts';

/** Stores why the task waits or has failed. With no argument, it clears the earlier reason. */
export function setReason({ reason, error, held_until, blocked }: Wait = {}): Patch {
  return { state_reason: reason, error, held_until, blocked: blocked || undefined };
}

/** Entering `queued`. The new delivery number makes any older job void. */
export function enqueue(task: TaskOutline, wait?: Wait): Patch {
  return {
    ...setReason(explainSchedule(task) ?? wait),
    state: 'queued',
    delivery: task.delivery + 1,
    backoff_until: undefined,
    question: undefined,
    pin: undefined,
  };
}

/** Queues a `work` run, whatever kind the last one was. */
export function enqueueWork(task: TaskOutline, wait?: Wait): Patch {
  return { ...enqueue(task, wait), ...backToAuthor(task), repeat: undefined };
}

/** Queues a run of another kind. It stays that kind through holds and lost runners. */
export function enqueueRun(
  task: TaskOutline,
  kind: Exclude<RunKind, 'work'>,
  agent: AgentChoice = task.assigned,
): Patch {
  const author = task.next_run?.author ?? task.assigned;
  return { ...enqueue(task), next_run: { kind, author }, assigned: agent };
}

/** Undoes `enqueueRun`, so that the next run is the author's own again. */
export function backToAuthor({ next_run }: TaskOutline): Patch {
  return {
    next_run: undefined,
    under_review: undefined,
    ...(next_run && { assigned: next_run.author }),
  };
}

export function released(task: TaskOutline, { checkpoint }: EventOf<'released'>): Step {
  if (isSetAside(task)) return STALE;
  return { ...enqueue(task), released: true, ...(checkpoint && { checkpoint }) };
}

export function timeCame({ awaits_time, state_reason }: TaskOutline): Step {
  if (!awaits_time) return STALE;
  return { awaits_time: undefined, ...(state_reason === 'scheduled' && setReason()) };
}

export function waiting(task: TaskOutline, { wait }: EventOf<'waiting'>): Step {
  const patch = setReason(wait);
  const keys = Object.keys(patch) as (keyof TaskOutline)[];
  return keys.every((key) => patch[key] === task[key]) ? UNCHANGED : patch;
}

export function rerouted(task: TaskOutline, { agent }: EventOf<'rerouted'>): Step {
  return isSameChoice(agent, task.assigned) ? STALE : { ...enqueue(task), assigned: agent };
}

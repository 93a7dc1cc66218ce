// Steps of a task that has not started.
import type { TaskRecord } from '../record.ts';
import { type EventOf, type Patch, STALE, type Step, UNCHANGED, type Wait } from './events.ts';

export function explain({ reason, error, held_until, blocked }: Wait = {}): Patch {
  return { state_reason: reason, error, held_until, blocked: blocked || undefined };
}

/** Entering `queued`. The new delivery number makes any older job void. */
export function enqueue(task: TaskRecord, wait?: Wait): Patch {
  return {
    ...explain(wait),
    state: 'queued',
    delivery: task.delivery + 1,
    not_before: undefined,
    question: undefined,
    pin: undefined,
  };
}

export function released(task: TaskRecord): Step {
  return { ...enqueue(task), released: true };
}

export function waiting(task: TaskRecord, { wait }: EventOf<'waiting'>): Step {
  const patch = explain(wait);
  const keys = Object.keys(patch) as (keyof Patch)[];
  return keys.every((key) => patch[key] === task[key]) ? UNCHANGED : patch;
}

export function rerouted(task: TaskRecord, { agent }: EventOf<'rerouted'>): Step {
  return agent.type === task.assigned.type ? STALE : { ...enqueue(task), assigned: agent };
}

// Retention: a task whose work is merged or given up loses its output and its checkpoint.
import { holdsLease, type TaskOutline, type TaskRecord } from '../record.ts';
import { type Patch, type Refusal, refuse, STALE, type Step } from './events.ts';

export function canExpire(task: TaskOutline): boolean {
  const { status, state, landing, landing_head, git } = task;
  if (!task.run || task.expired_at || holdsLease(task) || task.judging) return false;
  if (!landing) return status === 'cancelled';
  // Work that was done once and is not merged is kept, even if a later follow-up was cancelled.
  if (landing.state !== 'merged' && landing.state !== 'closed') return false;
  if (status === 'cancelled') return true;
  // A follow-up may have added work since, and be waiting on a question or a failed check.
  const isAtRest = status === 'done' || (landing.state === 'closed' && state === 'completed');
  return isAtRest && landing_head === git?.head_sha;
}

/** The sweep deletes what the task no longer names, and goes on with that after a crash. */
export function expired(task: TaskRecord, _event: unknown, now: Date): Step {
  if (!canExpire(task)) return STALE;
  return { expired_at: now.toISOString(), checkpoint: undefined, needs_cleanup: task.rev };
}

/** A run, a merge or a summary would find nothing to go on from. */
export function refuseIfExpired(task: TaskRecord, patch: Patch): Refusal | undefined {
  if (!task.expired_at || !(patch.state === 'queued' || patch.merge || patch.judging))
    return undefined;
  return refuse('expired', `${explainExpiry(task)} Create a new task instead.`);
}

export function explainExpiry({
  id,
  expired_at = '',
}: Pick<TaskRecord, 'id' | 'expired_at'>): string {
  return `The output and work of task ${id} were removed on ${expired_at.slice(0, 10)}, as DEBRIEF_RETAIN_DAYS asks.`;
}

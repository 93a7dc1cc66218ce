// The one way in which work goes back to its agent without a person. Every cause has a bound, and
// only a person's answer, follow-up or retry starts the counts again, so no task loops for ever.
import { cutText } from '../limits.ts';
import type { Reason } from '../reasons.ts';
import type { TaskRecord } from '../record.ts';
import type { Cause, Interaction } from '../schema.ts';
import type { Move, Patch } from './events.ts';
import { overLimit } from './interactions.ts';
import { enqueueWork } from './queueing.ts';

interface Rule {
  /** How often it may send the work back. */
  bound: (task: TaskRecord) => number;
  /** Who speaks, in `interactions`. */
  by: string;
  /** The task's `state_reason`: while it is queued again, and once the bound is spent. */
  reason?: Reason;
}

/** A new cause needs a row here, a name in `causeSchema`, and an introduction in the prompt. */
export const CAUSES: Record<Cause, Rule> = {
  nudge: { bound: (task) => task.nudges ?? 0, by: 'debrief' },
  review: { bound: (task) => task.review?.rounds ?? 0, by: 'review', reason: 'review' },
  merge: { bound: () => 3, by: 'debrief', reason: 'merge' },
  // Each comment is a person's action, and is passed on once.
  forge: { bound: () => 1, by: 'forge' },
};

export type Complaint =
  /** `by` replaces the cause's own speaker. */
  | { cause: Cause; content: string; by?: string }
  /** All failed checks share `verify_retries`, and are no part of `interactions`. */
  | { cause: 'check'; reason: Reason };

/** What a person's action does to the counts. */
export const COUNTS_RESET: Patch = { verify_retries_used: 0, sent_back: undefined };

/** Queues a `work` run. Returns nothing once the bound is spent: the task then needs a person. */
export function sendBack(task: TaskRecord, complaint: Complaint, now: Date): Move | undefined {
  if (complaint.cause === 'check') {
    const verify_retries_used = task.verify_retries_used + 1;
    if (verify_retries_used > task.verify_retries) return undefined;
    return { ...enqueueWork(task, { reason: complaint.reason }), verify_retries_used };
  }

  const { cause, content } = complaint;
  const { bound, by, reason } = CAUSES[cause];
  const times = (task.sent_back?.[cause] ?? 0) + 1;
  const followUp: Interaction = {
    type: 'follow_up',
    content: cutText(content),
    timestamp: now.toISOString(),
    by: complaint.by ?? by,
    cause,
  };
  if (times > bound(task) || overLimit(task, [followUp])) return undefined;
  return {
    ...enqueueWork(task, { reason }),
    sent_back: { ...task.sent_back, [cause]: times },
    append: [followUp],
  };
}

// Why a task does not move although nothing is wrong with it: its time has not come, the fleet is
// paused, its queue is limited, or no summarizer is alive.
import type { Pause } from '../fleet/schema.ts';
import type { TaskEvent, Wait } from './lifecycle/events.ts';
import type { TaskRecord } from './record.ts';

/** A queue that someone paused or limited in Redis itself. */
export interface QueueLimit {
  queue: string;
  /** Completes "The queue is …". */
  limit: string;
}

export interface Switches {
  pause?: Pause;
  limits?: QueueLimit[];
}

export function explainSchedule({
  awaits_time,
}: Pick<TaskRecord, 'awaits_time'>): Wait | undefined {
  return (
    awaits_time && {
      reason: 'scheduled',
      error: `It starts no earlier than ${awaits_time.toISOString()}.`,
    }
  );
}

export function explainPause({ pause }: Switches): Wait | undefined {
  if (!pause) return undefined;
  const why = pause.reason ? ` (${pause.reason})` : '';
  const error = `${pause.by} paused the fleet${why}. \`debrief resume\` lets runs start again.`;
  return { reason: 'paused', error };
}

export function explainLimit({ limits }: Switches, queue: string): Wait | undefined {
  const found = limits?.find((each) => each.queue === queue);
  if (!found) return undefined;
  const error = `Its queue, ${queue}, is ${found.limit}. Lift that in the queue dashboard.`;
  return { reason: 'paused', error };
}

/** What a `summarizing` task needs, given how many summarizers are alive. */
export function reviewSummarizers(
  { state_reason }: Pick<TaskRecord, 'state_reason'>,
  summarizers: number,
): TaskEvent | undefined {
  if (summarizers > 0) {
    return state_reason === 'no_summarizer' ? { type: 'waiting', wait: {} } : undefined;
  }
  const error =
    'Its run has ended, but no summarizer is alive to read it. Run `debrief summarizer`.';
  return { type: 'waiting', wait: { reason: 'no_summarizer', error } };
}

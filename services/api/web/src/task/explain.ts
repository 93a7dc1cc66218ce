import type { Brief, State, TaskRow } from '@debrief/shared/client';
import { awaitsSlot, explainBusySlots } from '@debrief/shared/fleet';
import { useQuery } from '@tanstack/react-query';
import { useIsAdmin } from '../data/session.ts';
import { runnersQuery } from '../runners/queries.ts';
import { formatTime } from '../ui/format.ts';
import { failingLine } from '../ui/terminal.ts';

const JUDGED_STATES: State[] = ['awaiting_answer', 'completed', 'failed'];

/** A task that went back to work still carries its last run's brief, which no longer holds. */
export function currentBrief(task: TaskRow): Brief | undefined {
  return JUDGED_STATES.includes(task.state) ? task.brief : undefined;
}

/** Why the task has its status, in a sentence. */
export function useExplanation(task: TaskRow): string {
  // Only an admin may list the runners.
  const enabled = useIsAdmin() && awaitsSlot(task);
  const { data: busy } = useQuery({
    ...runnersQuery,
    enabled,
    select: (runners) => explainBusySlots(task, runners),
  });
  return (enabled && busy) || explain(task);
}

function explain(task: TaskRow): string {
  const { pin, error } = task;
  if (pin && task.status !== 'working') {
    return `Pinned${pin.by ? ` by ${pin.by}` : ''}${pin.reason ? `: ${pin.reason}` : '.'}`;
  }
  switch (task.state) {
    case 'pending':
      return error ?? 'Waits for other tasks to finish.';
    case 'queued':
      // The API's sentence has the time in UTC.
      if (task.state_reason === 'scheduled' && task.not_before) {
        return `It starts no earlier than ${formatTime(task.not_before)}.`;
      }
      return error ?? 'Waits for a free slot. If this lasts, all slots are busy.';
    case 'running':
      return describeRun(task);
    case 'summarizing':
      return error ?? 'The run has ended, and is being read.';
    case 'awaiting_answer':
      return task.brief?.reason ?? 'The agent asked a question.';
    case 'failed':
      return error ?? 'The run failed.';
    case 'cancelled':
      return 'Stopped on request. Retry it, or send a follow-up.';
    case 'completed':
      return explainVerdict(task.brief);
  }
}

function describeRun({ run_kind, landing }: TaskRow): string {
  if (run_kind === 'review') return 'A reviewer is checking the work.';
  if (run_kind === 'merge') return 'It is being merged.';
  if (landing?.state === 'merging')
    return 'The agent is mending the work, so that it can be merged.';
  return 'The agent is at work.';
}

/** The line of a failed check's output that says what is wrong. */
export function failureOf(task: TaskRow): string | undefined {
  const verify = task.status === 'done' ? undefined : currentBrief(task)?.evidence.verify;
  return verify?.exit_code ? failingLine(verify.output) : undefined;
}

function explainVerdict(brief: Brief | undefined): string {
  if (!brief) return 'The run has ended.';
  if (brief.blocked_on) return `Blocked on: ${brief.blocked_on.replace(/^on:?\s+/i, '')}`;
  return brief.reason;
}

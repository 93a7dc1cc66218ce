import type { Brief, Pin, State, Status, Verdict } from './schema.ts';

interface Standing {
  state: State;
  brief?: Brief;
  pin?: Pin;
  /** A task that has not started cannot start without a person. */
  blocked?: boolean;
}

export function verdictOf(brief: Brief): Verdict {
  if (brief.blocked_on) return 'blocked';
  return brief.finished ? 'done' : 'waiting_on_you';
}

/** A working task shows as working. Otherwise a pin decides, then the state, then the brief. */
export function statusOf(task: Standing): Status {
  const status = unpinnedStatus(task);
  return status === 'working' ? status : (task.pin?.status ?? status);
}

function unpinnedStatus({ state, brief, blocked }: Standing): Status {
  switch (state) {
    case 'pending':
    case 'queued':
      return blocked ? 'blocked' : 'working';
    case 'running':
    case 'summarizing':
      return 'working';
    case 'awaiting_answer':
    case 'failed':
      return 'waiting_on_you';
    case 'completed':
      return brief ? verdictOf(brief) : 'waiting_on_you';
    case 'cancelled':
      return 'cancelled';
  }
}

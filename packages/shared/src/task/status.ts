import type { TaskRecord } from './record.ts';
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

/** A pin keeps a task that has not started from starting, until the pin is cleared. It keeps back no merge. */
export function isSetAside({
  pin,
  run,
  next_run,
}: Pick<TaskRecord, 'pin' | 'run' | 'next_run'>): boolean {
  if (next_run?.kind === 'merge') return false;
  return pin !== undefined && (pin.status === 'done' || run === undefined);
}

/** A working task shows as working. Otherwise a pin decides, then the state, then the brief. */
export function statusOf(task: Standing): Status {
  const status = unpinnedStatus(task);
  return status === 'working' ? status : (task.pin?.status ?? status);
}

/** A guess of done, made because the verdict model failed, is not enough to start other tasks on. */
export type DependencyStatus = Status | 'awaiting_model' | 'model_given_up';

export function dependencyStatus({
  status,
  pin,
  model_failures,
  judging,
}: Pick<TaskRecord, 'status' | 'pin' | 'model_failures' | 'judging'>): DependencyStatus {
  if (status !== 'done' || pin || !model_failures) return status;
  return judging ? 'awaiting_model' : 'model_given_up';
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

// What becomes of a task whose run failed, whatever the run's kind.
import { briefFromFacts } from '../brief.ts';
import type { Failure } from '../ending.ts';
import { handlingOf, retryDelayMs } from '../reasons.ts';
import type { TaskRecord } from '../record.ts';
import type { Evidence } from '../schema.ts';
import type { Patch } from './events.ts';
import { enqueue, setReason } from './queueing.ts';

export function afterFailure(
  task: TaskRecord,
  failure: Failure,
  evidence: Evidence,
  now: Date,
): Patch {
  const { reason, error } = failure;
  const brief = briefFromFacts(task.name, failure, evidence);
  return (
    retryAfter(task, failure, now) ?? { state: 'failed', ...setReason({ reason, error }), brief }
  );
}

function retryAfter(
  task: TaskRecord,
  { reason, error, retry_at }: Failure,
  now: Date,
): Patch | undefined {
  switch (handlingOf(reason)) {
    case 'requeue':
      return enqueue(task, { reason, error });
    case 'hold':
      return enqueue(task, {
        reason,
        error,
        held_until: retry_at,
        // With a fallback it may well go on by itself; routing blocks it if it cannot.
        blocked: reason !== 'rate_limit' && (!task.agent.fallback || task.next_run !== undefined),
      });
    case 'retry': {
      const faults = task.faults + 1;
      if (faults >= task.max_attempts) return undefined;
      const delay = retryDelayMs(faults);
      const backoff_until = delay > 0 ? new Date(now.getTime() + delay).toISOString() : undefined;
      return {
        ...enqueue(task, { reason, error, held_until: backoff_until }),
        faults,
        backoff_until,
      };
    }
    default:
      return undefined;
  }
}

// The one way into `completed`.
import { obstaclesIn } from '../obstacles.ts';
import { modelRetryDelayMs } from '../reasons.ts';
import type { TaskRecord } from '../record.ts';
import type { Brief } from '../schema.ts';
import type { Patch } from './events.ts';
import { backToAuthor, setReason } from './queueing.ts';

/** With the delays of `modelRetryDelayMs`, this is about a day. */
const MAX_MODEL_FAILURES = 100;

/** Stores the brief that decides the task's status. */
export function complete(task: TaskRecord, brief: Brief, now: Date): Patch {
  const [obstacle] = obstaclesIn(brief.evidence);
  return {
    ...backToAuthor(task),
    ...setReason(obstacle && { reason: obstacle.reason, error: brief.reason }),
    state: 'completed',
    brief,
    question: undefined,
    model_failures: undefined,
    ...(brief.model_error && askModelAgain(task, now)),
  };
}

/** The rules stood in for the model, so their verdict holds only until it answers. */
export function askModelAgain(task: TaskRecord, now: Date): Patch {
  const model_failures = (task.model_failures ?? 0) + 1;
  if (model_failures >= MAX_MODEL_FAILURES) return { model_failures };
  const due = new Date(now.getTime() + modelRetryDelayMs(model_failures)).toISOString();
  return { model_failures, judging: { request: task.rev, forced: false, due } };
}

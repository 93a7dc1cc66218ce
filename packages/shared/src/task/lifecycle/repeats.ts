// A follow-up that is sent again with its `Idempotency-Key` is stored once.
import type { TaskRecord } from '../record.ts';
import { followedUp } from './actions.ts';
import { type EventOf, refuse, type Step, UNCHANGED } from './events.ts';

const KEYS_KEPT = 100;
const KEY_REUSED = refuse(
  'idempotency_mismatch',
  'Idempotency-Key: was used for another follow-up to this task. Send that body, or a new key.',
);

export function followedUpOnce(task: TaskRecord, event: EventOf<'followed_up'>, now: Date): Step {
  const { idempotency } = event;
  // Before any check of the state, since the first one has usually set the task running.
  const keys = task.follow_up_keys ?? [];
  const earlier = keys.find(({ key }) => key === idempotency?.key);
  if (earlier) return earlier.digest === idempotency?.digest ? UNCHANGED : KEY_REUSED;

  const step = followedUp(task, event, now);
  if ('refused' in step || !idempotency) return step;
  return { ...step, follow_up_keys: [...keys, idempotency].slice(-KEYS_KEPT) };
}

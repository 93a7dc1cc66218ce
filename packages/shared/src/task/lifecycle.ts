// The only way in which a task changes. It is pure: `advance` saves what it returns.
import { answered, cancelled, followedUp, pinned, retried } from './lifecycle/actions.ts';
import { changed } from './lifecycle/changing.ts';
import {
  type EventOf,
  type Patch,
  type Refusal,
  refuse,
  type Step,
  type TaskEvent,
} from './lifecycle/events.ts';
import { judged, judgingFailed, resummarized } from './lifecycle/judging.ts';
import { released, rerouted, waiting } from './lifecycle/queueing.ts';
import { checkpointed, claimed, leaseExpired, runEnded } from './lifecycle/running.ts';
import type { OutboxEntry, TaskRecord } from './record.ts';
import { type Interaction, type State, stateSchema } from './schema.ts';
import { statusOf } from './status.ts';

export interface Change {
  /** `undefined` clears a field. */
  set: Patch;
  append: Interaction[];
  /** Present when the status changes. */
  notify?: OutboxEntry;
}

type Table = {
  [Type in TaskEvent['type']]: {
    from: readonly State[];
    step: (task: TaskRecord, event: EventOf<Type>, now: Date) => Step;
  };
};

const ANY = stateSchema.options;
/** A cancel or an interrupting message moves the task on while its run still holds the lease. */
const LEASED: State[] = ['running', 'queued', 'cancelled'];

const TABLE: Table = {
  released: { from: ['pending'], step: released },
  waiting: { from: ['pending', 'queued', 'summarizing'], step: waiting },
  rerouted: { from: ['queued'], step: rerouted },
  claimed: { from: ['queued'], step: claimed },
  checkpointed: { from: LEASED, step: checkpointed },
  run_ended: { from: LEASED, step: runEnded },
  lease_expired: { from: LEASED, step: leaseExpired },
  judged: { from: ANY, step: judged },
  judging_failed: { from: ANY, step: judgingFailed },
  answered: { from: ANY, step: answered },
  followed_up: { from: ANY, step: followedUp },
  retried: { from: ['failed', 'cancelled', 'completed'], step: retried },
  cancelled: {
    from: ANY.filter((state) => state !== 'completed' && state !== 'failed'),
    step: cancelled,
  },
  resummarized: {
    from: ['summarizing', 'awaiting_answer', 'completed', 'failed', 'cancelled'],
    step: resummarized,
  },
  changed: { from: ANY, step: changed },
  pinned: { from: ANY, step: pinned },
};

export function transition(task: TaskRecord, event: TaskEvent, now: Date): Change | Refusal {
  const step = takeStep(task, event.type, event, now);
  if ('refused' in step) return step;

  const { append = [], ...patch } = step;
  if (event.by_member) patch.touched_by_member = true;
  const status = statusOf({ ...task, ...patch });
  const [rev, timestamp] = [task.rev + 1, now.toISOString()];
  const queued = patch.state === 'queued' && task.state !== 'queued';
  return {
    set: { ...patch, status, rev, updated_at: timestamp, ...(queued && { queued_at: timestamp }) },
    append,
    ...(status !== task.status && { notify: { rev, status, timestamp } }),
  };
}

export function applyChange(task: TaskRecord, { set, append }: Change): TaskRecord {
  const interactions =
    append.length > 0 ? [...(task.interactions ?? []), ...append] : task.interactions;
  return { ...task, ...set, interactions };
}

function takeStep<Type extends TaskEvent['type']>(
  task: TaskRecord,
  type: Type,
  event: EventOf<Type>,
  now: Date,
): Step {
  const { from, step } = TABLE[type];
  if (from.includes(task.state)) return step(task, event, now);
  const states = new Intl.ListFormat('en', { type: 'disjunction' }).format(from);
  return refuse(
    'wrong_state',
    `The task is ${task.state}. It can be ${type} only when it is ${states}.`,
  );
}

// The only way in which a task changes. It is pure: `advance` saves what it returns.
import { answered, cancelled, pinned, retried } from './lifecycle/actions.ts';
import { changed } from './lifecycle/changing.ts';
import {
  type EventOf,
  type Patch,
  type Refusal,
  refuse,
  type Step,
  type TaskEvent,
} from './lifecycle/events.ts';
import { expired, refuseIfExpired } from './lifecycle/expiring.ts';
import { judged, judgingFailed, resummarized } from './lifecycle/judging.ts';
import { closed, mergeAsked } from './lifecycle/landing/asking.ts';
import { syncLanding, shouldNotify } from './lifecycle/landing/sync.ts';
import { targetSeen, turnCame } from './lifecycle/landing/merging.ts';
import * as pulls from './lifecycle/landing/pulls.ts';
import { released, rerouted, timeCame, waiting } from './lifecycle/queueing.ts';
import { followedUpOnce } from './lifecycle/repeats.ts';
import { checkpointed, claimed, leaseExpired, runEnded } from './lifecycle/running.ts';
import type { OutboxEntry, TaskRecord } from './record.ts';
import { type Interaction, type State, stateSchema } from './schema.ts';
import { statusOf } from './status.ts';

export interface Change {
  /** `undefined` clears a field. */
  set: Patch;
  append: Interaction[];
  /** Present when the status changes, but for the passing changes of a merge. */
  notify?: OutboxEntry;
}

type Table = {
  [Type in TaskEvent['type']]: {
    from: readonly State[];
    step: (task: TaskRecord, event: EventOf<Type>, now: Date) => Step;
  };
};

const ANY = stateSchema.options;

const TABLE: Table = {
  released: { from: ['pending'], step: released },
  time_came: { from: ANY, step: timeCame },
  waiting: { from: ['pending', 'queued', 'summarizing'], step: waiting },
  rerouted: { from: ['queued'], step: rerouted },
  claimed: { from: ['queued'], step: claimed },
  // These check the lease and not the state: a cancelled task's run, for one, still saves its work.
  checkpointed: { from: ANY, step: checkpointed },
  run_ended: { from: ANY, step: runEnded },
  lease_expired: { from: ANY, step: leaseExpired },
  judged: { from: ANY, step: judged },
  judging_failed: { from: ANY, step: judgingFailed },
  answered: { from: ANY, step: answered },
  followed_up: { from: ANY, step: followedUpOnce },
  retried: { from: ANY, step: retried },
  cancelled: { from: ANY, step: cancelled },
  resummarized: {
    from: ['summarizing', 'awaiting_answer', 'completed', 'failed', 'cancelled'],
    step: resummarized,
  },
  changed: { from: ANY, step: changed },
  pinned: { from: ANY, step: pinned },
  expired: { from: ANY, step: expired },

  // A task that is pinned done can land from any state, so these steps go by its status.
  merge_asked: { from: ANY, step: mergeAsked },
  closed: { from: ANY, step: closed },
  turn_came: { from: ANY, step: turnCame },
  target_seen: { from: ANY, step: targetSeen },
  pull_linked: { from: ANY, step: pulls.pullLinked },
  pull_told: { from: ANY, step: pulls.pullTold },
  pull_closed: { from: ANY, step: pulls.pullClosed },
  pull_merged: { from: ANY, step: pulls.pullMerged },
  forge_spoke: { from: ANY, step: pulls.forgeSpoke },
  forge_failed: { from: ANY, step: pulls.forgeFailed },
  checks_failed: { from: ANY, step: pulls.checksFailed },
  checks_passed: { from: ANY, step: pulls.checksPassed },
  merge_waits: { from: ANY, step: pulls.mergeWaits },
  merge_outdated: { from: ANY, step: pulls.mergeOutdated },
  merge_stopped: { from: ANY, step: pulls.mergeStopped },
};

export function transition(task: TaskRecord, event: TaskEvent, now: Date): Change | Refusal {
  const step = takeStep(task, event.type, event, now);
  if ('refused' in step) return step;

  const { append = [], ...patch } = step;
  const gone = refuseIfExpired(task, patch);
  if (gone) return gone;
  if (event.by_member) patch.touched_by_member = true;
  const stepped = withStatus({ ...task, ...patch });
  Object.assign(patch, syncLanding(task, stepped, event, now));
  const next = withStatus({ ...task, ...patch });
  const { status } = next;
  const [rev, timestamp] = [task.rev + 1, now.toISOString()];
  const queued = patch.state === 'queued' && task.state !== 'queued';
  // Expiry keeps `updated_at`, or `ls --since 12h` would list the old tasks that expired last
  // night.
  const updated_at = event.type === 'expired' ? task.updated_at : timestamp;
  return {
    set: { ...patch, status, rev, updated_at, ...(queued && { queued_at: timestamp }) },
    append,
    ...(shouldNotify(task, next, event) && { notify: { rev, status, timestamp } }),
  };
}

export function applyChange(task: TaskRecord, { set, append }: Change): TaskRecord {
  const interactions =
    append.length > 0 ? [...(task.interactions ?? []), ...append] : task.interactions;
  return { ...task, ...set, interactions };
}

function withStatus(task: TaskRecord): TaskRecord {
  return { ...task, status: statusOf(task) };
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

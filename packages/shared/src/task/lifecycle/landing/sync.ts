// Keeps `landing` in step with the rest of the task. It runs after every step of the lifecycle, so
// no other step has to know about merges.
import { type Merge, targetName } from '../../landing.ts';
import { proofOf } from '../../proof.ts';
import type { TaskRecord } from '../../record.ts';
import type { Patch, TaskEvent } from '../events.ts';
import { AUTO_MERGER, startMerge } from './asking.ts';
import {
  awaitTurn,
  isLandingStopped,
  setLanding,
  markMerged,
  NO_MERGE,
  reopenPull,
} from './patches.ts';

const CANCELLED = 'The merge was cancelled.';

/** `task` is as the step left it. */
export function syncLanding(
  before: TaskRecord,
  task: TaskRecord,
  event: TaskEvent,
  now: Date,
): Patch {
  const found = event.type === 'run_ended' ? event.result.merge : undefined;
  // A person stopped the merge run, but its push had already gone through.
  if (found?.outcome === 'merged' && !before.merge)
    return markMerged(task, found.sha, 'debrief', now);
  if (task.merge) return syncMerge(task, task.merge, event);

  const judged = task.brief !== before.brief;
  if (task.status !== 'done' || (before.status === 'done' && !judged)) return {};
  const offered = offer(task);
  const next = { ...task, ...offered };
  const automatic = judged && mergesItself(next) && startMerge(next, {}, undefined, now);
  return { ...offered, ...automatic };
}

/**
 * Whether webhooks are told the task's status. A merge takes a task from done through working to done,
 * and a receiver must not act on "done" twice. So they hear of a merge only when it needs a person.
 */
export function shouldNotify(before: TaskRecord, task: TaskRecord, { type }: TaskEvent): boolean {
  const changed = task.status !== before.status;
  // A follow-up that ends a merge is new work, so it is sent even if the status was `working` already.
  if (task.status === 'working') return !task.merge && (changed || before.merge !== undefined);
  if (task.status !== 'done' || type === 'pinned') return changed;
  const goesOn = isLandingStopped(before) && type !== 'checks_passed';
  return changed && !before.merge && !goesOn;
}

/** Done work is `ready`, unless it is the very work that was merged, closed or found to conflict. */
function offer(task: TaskRecord): Patch {
  const { git, landing, landing_head, pull } = task;
  if (!git || (landing && landing_head === git.head_sha)) return {};
  if (git.files_changed > 0 || pull) {
    // The pull request that was merged says nothing of the new work.
    const current = pull ? task : { ...task, landing: undefined };
    return { ...setLanding(current, { state: 'ready' }), ...reopenPull(task) };
  }
  return landing && landing.state !== 'merged' ? { landing: undefined } : {};
}

function mergesItself(task: TaskRecord): boolean {
  const { state, detail } = task.landing ?? {};
  // A new verdict on the same work does not undo a person's cancel.
  if (detail === CANCELLED) return false;
  return (state === 'ready' || state === 'conflicts') && mayMergeUnseen(task);
}

function mayMergeUnseen({ auto_merge, touched_by_member, brief, pin }: TaskRecord): boolean {
  if (!auto_merge || touched_by_member || pin || !brief) return false;
  const { source, evidence } = brief;
  const proof = proofOf(brief) ?? 'none';
  const doubted = Boolean(evidence.flags?.length) && evidence.review?.verdict !== 'approved';
  return proof !== 'none' && source !== 'rules' && !doubted;
}

function giveUp(task: TaskRecord, detail: string): Patch {
  return { ...NO_MERGE, ...setLanding(task, { state: 'ready', detail }) };
}

function syncMerge(task: TaskRecord, merge: Merge, event: TaskEvent): Patch {
  // These end the merge, since the person who asked for it has not seen the work that follows.
  if (event.by_member) return giveUp(task, 'The merge stopped, since a member acted on the task.');
  if (event.type === 'followed_up') return giveUp(task, 'The merge stopped for a follow-up.');
  if (event.type === 'cancelled') return giveUp(task, CANCELLED);

  const needsRun = merge.step === 'agent' || merge.step === 'run';
  // A run that is queued may be blocked, say by a login that has expired, and still start later.
  const waits = task.status !== 'done' && (task.state === 'queued' || task.question !== undefined);
  if (needsRun && (task.status === 'working' || waits)) return {};
  if (task.status !== 'done') {
    return giveUp(
      task,
      'The merge stopped, since the task is no longer done. Merge it again once it is.',
    );
  }
  if (!needsRun) return {};
  const next = afterAgent(task, { ...merge, pin: undefined });
  return { ...next, pin: task.pin ?? merge.pin };
}

/** The agent has mended the work, and it is done again. */
function afterAgent(task: TaskRecord, merge: Merge): Patch {
  // The agent may have made the combination pass by deleting the test that failed.
  if (merge.by === AUTO_MERGER && task.auto_merge && !mayMergeUnseen(task)) {
    return giveUp(
      task,
      'The work has changed, and now has a flag or only a guess for a verdict. Read the diff, and merge it yourself.',
    );
  }
  if (task.verify || !merge.mending) return awaitTurn(task, merge);
  return giveUp(
    task,
    `The agent resolved a conflict with ${targetName(task)}. With no verify to check that, read the diff and merge it again.`,
  );
}

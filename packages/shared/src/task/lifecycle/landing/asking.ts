// What a person asks of done work: to merge it, or to give it up.
import { addToHistory } from '../../history.ts';
import type { Merge, MergeRequest } from '../../landing.ts';
import type { TaskRecord } from '../../record.ts';
import { type EventOf, type Patch, refuse, type Step, UNCHANGED } from '../events.ts';
import { COUNTS_RESET } from '../send-back.ts';
import {
  awaitTurn,
  isLandingStopped,
  setLanding,
  NO_MERGE,
  reopenPull,
  clearLandingStop,
} from './patches.ts';

/** Who asks for a merge that `auto_merge` starts. */
export const AUTO_MERGER = 'debrief';

const NO_WORK = refuse('wrong_state', 'The task has changed nothing in a repository.');

function hasWork({ git, landing }: TaskRecord): boolean {
  return landing !== undefined || (git?.files_changed ?? 0) > 0;
}

export function mergeAsked(task: TaskRecord, event: EventOf<'merge_asked'>, now: Date): Step {
  const { status, state_reason, git, landing } = task;
  if (status !== 'done' && !(isLandingStopped(task) && state_reason === 'merge' && !task.pin)) {
    const standing = task.merge ? 'being merged' : status.replaceAll('_', ' ');
    return refuse('wrong_state', `The task is ${standing}. Only one that is done can be merged.`);
  }
  if (!git || !hasWork(task)) return NO_WORK;
  const { head_sha = '' } = event.request;
  if (!git.head_sha.startsWith(head_sha.toLowerCase())) {
    const detail = `head_sha: the task's head is now ${git.head_sha}. Read its diff again, then merge that.`;
    return refuse('wrong_state', detail);
  }
  if (task.merge || landing?.state === 'merged') return UNCHANGED;
  return {
    ...clearLandingStop(task),
    ...startMerge(task, event.request, event.by, now),
    ...COUNTS_RESET,
    // A person has accepted the verdict, so it no longer waits for a model that had failed.
    model_failures: undefined,
  };
}

/** With no `by`, it is `auto_merge` that asks. */
export function startMerge(
  task: TaskRecord,
  request: MergeRequest,
  by: string | undefined,
  now: Date,
): Patch {
  const { method = 'merge', head_sha } = request;
  const merge: Merge = {
    method,
    by: by ?? AUTO_MERGER,
    asked_at: now.toISOString(),
    exact: head_sha ? true : undefined,
    seen: by ? true : undefined,
    step: 'turn',
  };
  return { ...awaitTurn(task, merge), ...reopenPull(task), last_method: method };
}

/** A retry of a task whose merge stopped tries that step alone again. */
export function retryLanding(task: TaskRecord, by: string, now: Date): Patch {
  const again = startMerge(task, { method: task.last_method }, by, now);
  return {
    ...clearLandingStop(task),
    ...setLanding(task, { state: 'ready' }),
    ...again,
    ...COUNTS_RESET,
  };
}

export function closed(task: TaskRecord, { by }: EventOf<'closed'>, now: Date): Step {
  const { status, landing, pull } = task;
  if (landing?.state === 'closed') return UNCHANGED;
  if (status === 'working') {
    return refuse('wrong_state', 'The task is working. Wait for it, or cancel it first.');
  }
  if (landing?.state === 'merged') return refuse('wrong_state', 'The task is already merged.');
  if (!hasWork(task)) return NO_WORK;
  return { ...close(task, by, now), ...(pull && { pull: { ...pull, owed: 'closed' } }) };
}

export function close(task: TaskRecord, by: string, now: Date): Patch {
  // Work that fails the forge's checks must not become done by being given up.
  const failsChecks = task.state_reason === 'checks';
  return {
    ...NO_MERGE,
    ...clearLandingStop(task),
    ...(failsChecks && { state: 'cancelled', brief: task.brief }),
    ...setLanding(task, { state: 'closed' }),
    ...addToHistory(task, { action: 'closed', by }, now),
  };
}

// The patches from which the steps of landing are put together.
import { overrule } from '../../brief.ts';
import { addToHistory } from '../../history.ts';
import { type Landing, type Merge, targetName } from '../../landing.ts';
import { cutText, firstLine } from '../../limits.ts';
import { namePaths } from '../../obstacles.ts';
import type { TaskRecord } from '../../record.ts';
import type { Patch } from '../events.ts';
import { backToAuthor, setReason } from '../queueing.ts';

const DETAIL_BYTES = 4096;

export const NO_MERGE: Patch = { merge: undefined, merge_turn: undefined };

const NEXT_STEPS = {
  merge: 'Mend what the error names and merge it again, send a follow-up, or close it.',
  checks: 'Run the check again on the forge, send a follow-up, or pin the task as done.',
};

export function setLanding(task: TaskRecord, { detail, ...landing }: Omit<Landing, 'url'>): Patch {
  return {
    landing: {
      ...landing,
      url: task.landing?.url,
      detail: detail && cutText(detail, DETAIL_BYTES, '…'),
    },
    landing_head: task.git?.head_sha,
    forge_fault: undefined,
  };
}

/** The merge goes on at another step. It keeps its turn only while it is being checked. */
export function setMergeStep(task: TaskRecord, merge: Merge, detail: string): Patch {
  const keepsTurn = merge.step === 'run' || merge.step === 'forge';
  return {
    ...setLanding(task, { state: 'merging', detail }),
    merge,
    ...(!keepsTurn && { merge_turn: undefined }),
  };
}

export function awaitTurn(task: TaskRecord, merge: Merge): Patch {
  const next: Merge = { ...merge, step: 'turn', checked: undefined, queued: undefined };
  return setMergeStep(task, next, `It waits for its turn at ${targetName(task)}.`);
}

/** The task as it stood before its merge run was queued. */
export function backFromMergeRun(task: TaskRecord, { from }: Merge): Patch {
  return { ...backToAuthor(task), ...setReason(), ...from, faults: 0 };
}

export function describeConflict(task: TaskRecord, paths: string[]): string {
  return `It conflicts with ${targetName(task)} in ${namePaths(paths)}.`;
}

/** The work is done, and only its landing waits on a person. */
export function isLandingStopped({ status, state_reason }: TaskRecord): boolean {
  return status !== 'working' && (state_reason === 'merge' || state_reason === 'checks');
}

/** Ends any merge, and makes the task wait on a person. The brief that said done is put aside. */
export function stopLanding(task: TaskRecord, reason: 'merge' | 'checks', text: string): Patch {
  const { brief } = task;
  const error = cutText(text, DETAIL_BYTES, '…');
  const objection = { reason: firstLine(error, 1000), next_step: NEXT_STEPS[reason] };
  return {
    ...NO_MERGE,
    ...setLanding(task, { state: 'ready', detail: error }),
    ...setReason({ reason, error }),
    done_brief: brief?.finished ? brief : undefined,
    ...(brief?.finished && { brief: { ...overrule(brief, objection), source: 'facts' } }),
  };
}

/** Undoes `stopLanding`, and puts back the brief that said done. */
export function clearLandingStop(task: TaskRecord): Patch {
  if (!isLandingStopped(task)) return {};
  return { ...setReason(), brief: task.done_brief ?? task.brief, done_brief: undefined };
}

/** `by` is who merged it, unless a merge was asked for here. */
export function markMerged(task: TaskRecord, sha: string, by: string, now: Date): Patch {
  return {
    ...NO_MERGE,
    ...clearLandingStop(task),
    ...setLanding(task, { state: 'merged', sha }),
    ...addToHistory(task, { action: 'merged', by: task.merge?.by ?? by }, now),
    ...unlinkPull(task),
  };
}

export function unlinkPull({ pull, pulls_merged = 0 }: TaskRecord): Patch {
  return pull ? { pull: undefined, pulls_merged: pulls_merged + 1, forge_notes: undefined } : {};
}

/** A task that was closed and goes on after all has its pull request opened again. */
export function reopenPull({ landing, pull }: TaskRecord): Patch {
  return pull && landing?.state === 'closed' ? { pull: { ...pull, owed: 'open' } } : {};
}

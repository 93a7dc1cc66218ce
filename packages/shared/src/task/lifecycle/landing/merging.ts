// A merge run: from the task's turn, to what the run found.
import { type Merge, type MergeResult, targetKey, targetName } from '../../landing.ts';
import { firstLine } from '../../limits.ts';
import { namePaths } from '../../obstacles.ts';
import { retryDelayMs } from '../../reasons.ts';
import type { RunResult, TaskRecord } from '../../record.ts';
import type { Verify } from '../../schema.ts';
import { type EventOf, type Move, type Patch, STALE, type Step, UNCHANGED } from '../events.ts';
import { afterFailure } from '../failing.ts';
import { enqueueRun } from '../queueing.ts';
import { sendBack } from '../send-back.ts';
import {
  backFromMergeRun,
  describeConflict,
  isLandingStopped,
  setLanding,
  markMerged,
  setMergeStep,
  stopLanding,
} from './patches.ts';

export function turnCame(task: TaskRecord): Step {
  const { merge, state, state_reason, error, question } = task;
  if (merge?.step !== 'turn') return STALE;
  const from = { state, state_reason, error, question };
  const detail = `It is being checked together with ${targetName(task)}.`;
  return {
    ...queueMergeRun(task),
    ...setMergeStep(task, { ...merge, step: 'run', from }, detail),
    merge_turn: targetKey(task),
    faults: 0,
    // A late answer from the verdict model is dropped from here on, so dependents must not await it.
    model_failures: undefined,
  };
}

export function afterMerge(task: TaskRecord, result: RunResult, now: Date): Move {
  const { merge } = task;
  const { ending, evidence = {} } = result;
  // Only a person's action clears `merge`, and that takes the task out of `running` first.
  if (!merge) throw new Error(`Task ${task.id} had a merge run with no merge asked for.`);
  const back = backFromMergeRun(task, merge);
  // A push that went through counts, even if the run then failed.
  if (result.merge)
    return { ...back, ...afterFinding(task, merge, result.merge, evidence.verify, now) };
  if (!('reason' in ending)) throw new Error(`The merge run of task ${task.id} found nothing.`);

  const retried = afterFailure(task, ending, evidence, now);
  if (retried.state === 'queued') return { ...retried, pin: task.pin };
  return {
    ...back,
    ...stopLanding(task, 'merge', `The merge run failed (${ending.reason}). ${ending.error}`),
  };
}

/** From the runner that watches the target. */
export function targetSeen(task: TaskRecord, event: EventOf<'target_seen'>, now: Date): Step {
  const { standing } = event;
  const { state, detail } = task.landing ?? {};
  const still = task.status !== 'working' && task.git?.head_sha === event.head_sha;
  if (!still || (state !== 'ready' && state !== 'conflicts')) return STALE;
  // Work that the agent has undone adds nothing to the target either, but it was never merged.
  if (standing.state === 'merged' && task.git?.files_changed === 0) return UNCHANGED;
  if (standing.state === 'merged') return markMerged(task, standing.sha, 'debrief', now);
  if (standing.state === 'ready') {
    const why = isLandingStopped(task) ? task.error : undefined;
    return state === 'ready' ? UNCHANGED : setLanding(task, { state: 'ready', detail: why });
  }
  const conflict = describeConflict(task, standing.paths);
  return detail === conflict
    ? UNCHANGED
    : setLanding(task, { state: 'conflicts', detail: conflict });
}

/** It goes ahead of other work, since every merge into its target waits for it. */
function queueMergeRun(task: TaskRecord): Patch {
  return { ...enqueueRun(task, 'merge'), pin: task.pin, resumed: true };
}

function afterFinding(
  task: TaskRecord,
  { outage, ...asked }: Merge,
  found: MergeResult,
  verify: Verify | undefined,
  now: Date,
): Move {
  const target = targetName(task);
  const merge = { ...asked, conflicts: undefined, mending: undefined };
  switch (found.outcome) {
    case 'merged':
      return markMerged(task, found.sha, merge.by, now);
    case 'pushed': {
      const checked = { head_sha: found.head_sha, target_sha: found.target_sha };
      return setMergeStep(
        task,
        { ...asked, step: 'forge', checked },
        "It waits for the forge's checks.",
      );
    }
    case 'moved': {
      const detail = `${target} moved during the check, so it is being checked again.`;
      return { ...queueMergeRun(task), ...setMergeStep(task, asked, detail) };
    }
    case 'unreachable': {
      const tries = (outage?.tries ?? 0) + 1;
      const retry_at = new Date(now.getTime() + retryDelayMs(tries + 1)).toISOString();
      const detail = `The repository cannot be reached. Debrief keeps trying. ${found.error}`;
      return setMergeStep(task, { ...asked, step: 'turn', outage: { tries, retry_at } }, detail);
    }
    case 'refused':
      return stopLanding(task, 'merge', found.error);
    case 'conflict':
      return afterConflict(task, { ...merge, conflicts: found.paths }, found.wait, now);
    case 'check_failed':
      return afterFailedCheck(task, merge, found.setup ?? verify, now);
  }
}

function afterConflict(task: TaskRecord, merge: Merge, wait: boolean, now: Date): Move {
  const paths = merge.conflicts ?? [];
  const conflict = describeConflict(task, paths);
  if (wait) {
    const detail = `${conflict} It waits for another task's conflict there to be resolved.`;
    return setMergeStep(task, { ...merge, step: 'turn' }, detail);
  }
  const content = `Your work is to be merged into ${targetName(task)}, which has moved on. The two conflict in: ${namePaths(paths)}.\n\nDebrief has merged its latest commit into your workspace. Resolve the conflicts that \`git status\` shows, keeping what both sides meant to do, and commit.`;
  const sent = mend(task, merge, content, `${conflict} The agent is resolving that.`, now);
  if (sent) return sent;
  const error = `${conflict} It has gone back to the agent three times. Resolve it on its branch, or merge it again.`;
  return {
    ...stopLanding(task, 'merge', error),
    ...setLanding(task, { state: 'conflicts', detail: conflict }),
  };
}

function afterFailedCheck(
  task: TaskRecord,
  merge: Merge,
  verify: Verify | undefined,
  now: Date,
): Move {
  const target = targetName(task);
  const { command = '', exit_code, output } = verify ?? {};
  const failure = `Together with ${target}, \`${firstLine(command)}\` exits with ${exit_code}.`;
  // A pin says that the task is done. It does not put a tree that fails on the target.
  if (task.brief?.evidence.verify?.exit_code) {
    return stopLanding(
      task,
      'merge',
      `${failure} The work fails it alone too. Send a follow-up.\n${output}`,
    );
  }
  const content = `Your work is to be merged into ${target}, and passes its check alone. ${failure}\n\nDebrief has merged its latest commit into your workspace. Make that command pass, keeping what both sides meant to do. The end of its output:\n\n${output}`;
  return (
    mend(task, merge, content, `${failure} The agent is mending that.`, now) ??
    stopLanding(task, 'merge', `${failure} It has gone back to the agent three times.\n${output}`)
  );
}

function mend(
  task: TaskRecord,
  merge: Merge,
  content: string,
  detail: string,
  now: Date,
): Move | undefined {
  const sent = sendBack(task, { cause: 'merge', content }, now);
  const next: Merge = {
    ...merge,
    step: 'agent',
    mending: true,
    exact: undefined,
    seen: undefined,
    pin: task.pin,
  };
  return sent && { ...sent, ...setMergeStep(task, next, detail) };
}

// Steps of a run. Each is refused unless it comes from the run that holds the lease.
import { cutText, roundCost } from '../limits.ts';
import {
  branchOf,
  type Checkpoint,
  filesOf,
  filesOfResult,
  holdsLease,
  type RunRecord,
  type RunResult,
  type SavedResult,
  type TaskRecord,
} from '../record.ts';
import { kindOf, latestWorkRun } from '../run-kind.ts';
import type { RunKind } from '../schema.ts';
import { isSetAside } from '../status.ts';
import { type EventOf, type Move, type Patch, STALE, type Step } from './events.ts';
import { canServe } from '../needs.ts';
import { afterMerge } from './landing/merging.ts';
import { setReason } from './queueing.ts';
import { afterReview } from './reviewing.ts';
import { afterWork } from './working.ts';

const ERROR_BYTES = 4096;
const PUSH_TIPS = 20;

/** Where the end of each kind of run takes its task. */
const AFTER: Record<RunKind, (task: TaskRecord, result: RunResult, now: Date) => Move> = {
  work: afterWork,
  review: afterReview,
  merge: afterMerge,
};

export function claimed(
  task: TaskRecord,
  { delivery, claim, offer = {} }: EventOf<'claimed'>,
  now: Date,
): Step {
  if (delivery !== task.delivery || holdsLease(task) || isSetAside(task)) return STALE;
  if (task.awaits_time) return STALE;
  // An API of release 0.1 sends every job to the agent's plain queue, whatever the task needs.
  if (!canServe(offer, task)) return STALE;
  const { type: agent, model } = task.assigned;
  const number = (task.run?.number ?? 0) + 1;
  const kind = task.next_run?.kind ?? 'work';
  return {
    ...setReason(),
    state: 'running',
    pin: kind === 'merge' ? task.pin : undefined,
    run: { ...claim, number, kind, agent, model, phase: 'restore', started_at: now.toISOString() },
    work_run: kind === 'work' ? undefined : latestWorkRun(task),
    lease_renewed_at: now,
  };
}

export function checkpointed(
  task: TaskRecord,
  { run, checkpoint, pushing }: EventOf<'checkpointed'>,
): Step {
  const leased = leasedRun(task, run);
  if (!leased || !keepsWork(leased)) return STALE;
  return {
    ...adopt(task, checkpoint),
    ...(pushing && { push_tips: [...(task.push_tips ?? []), pushing].slice(-PUSH_TIPS) }),
  };
}

export function leaseExpired(
  task: TaskRecord,
  { run, chunks }: EventOf<'lease_expired'>,
  now: Date,
): Step {
  const error = `The runner ${task.run?.runner} stopped renewing its lease. Check that it is up and can reach MongoDB.`;
  const result: RunResult = {
    ending: { outcome: 'incomplete', reason: 'runner_lost', error },
    chunks,
  };
  const step = runEnded(task, { type: 'run_ended', run, result }, now);
  // The runner may have died in the middle of an upload.
  return 'refused' in step ? step : { ...step, needs_cleanup: task.rev };
}

export function runEnded(task: TaskRecord, event: EventOf<'run_ended'>, now: Date): Step {
  const run = leasedRun(task, event.run);
  if (!run) return STALE;
  const result = bounded(event.result);
  return {
    run: close(run, result, now),
    lease_renewed_at: undefined,
    ...(kindOf(run) === 'work' && askForSummary(task, result)),
    ...(result.checkpoint && keepsWork(run) && adopt(task, result.checkpoint, result.pushed)),
    ...endRepeatIfAgentRan(run, result),
    ...(result.result && replaceResult(task, result.result)),
    ...(result.cost_usd !== undefined && {
      cost_usd: roundCost((task.cost_usd ?? 0) + result.cost_usd),
    }),
    ...nextState(task, run, result, now),
  };
}

function nextState(task: TaskRecord, run: RunRecord, result: RunResult, now: Date): Move {
  // A person cancelled or interrupted the task during this run. If it is queued again, its job
  // could not claim it while this run held the lease, so a new delivery number sends another.
  if (task.state === 'queued') return { delivery: task.delivery + 1 };
  return task.state === 'running' ? AFTER[kindOf(run)](task, result, now) : {};
}

/**
 * A retry of only the push still runs the agent if a person's commit conflicts. If that agent is cut
 * off, the next run must resume it. It would otherwise check half-done work and judge it as ended.
 */
function endRepeatIfAgentRan({ phase }: RunRecord, { exit_code }: RunResult): Patch {
  // A lost run has no exit code, only the phase that it last reported.
  return exit_code !== undefined || phase === 'agent' ? { repeat: undefined } : {};
}

function askForSummary(task: TaskRecord, result: RunResult): Patch {
  return {
    judging: { request: task.rev, forced: false },
    model_failures: undefined,
    ...(result.exit_code !== undefined && { open_todos: todosForNextRun(result) }),
  };
}

/** Open to-do items carry over a question or a failure. A completed run's verdict has used them. */
function todosForNextRun({ ending, evidence }: RunResult): string[] | undefined {
  return ending.outcome === 'completed' ? undefined : evidence?.open_todos;
}

/** Whatever a reviewer edits is thrown away. */
function keepsWork(run: RunRecord): boolean {
  return kindOf(run) !== 'review';
}

function leasedRun(task: TaskRecord, id: string): RunRecord | undefined {
  return holdsLease(task) && task.run?.id === id ? task.run : undefined;
}

function bounded(result: RunResult): RunResult {
  const { ending } = result;
  if (!('error' in ending)) return result;
  return { ...result, ending: { ...ending, error: cutText(ending.error, ERROR_BYTES, '…') } };
}

function close(run: RunRecord, result: RunResult, now: Date): RunRecord {
  const { ending, chunks, exit_code, cost_usd, tokens, evidence } = result;
  return {
    ...run,
    ended_at: now.toISOString(),
    outcome: ending.outcome,
    ...('reason' in ending && { reason: ending.reason, error: ending.error }),
    chunks,
    exit_code,
    cost_usd,
    tokens,
    evidence,
  };
}

function replaceResult(task: TaskRecord, result: SavedResult): Patch {
  return { result, ...(filesOfResult(task.result).length > 0 && { needs_cleanup: task.rev }) };
}

function adopt(task: TaskRecord, checkpoint: Checkpoint, pushed = false): Patch {
  const { workspace } = checkpoint;
  const { base_sha, head_sha, target, files_changed = 0, additions, deletions } = workspace ?? {};
  const kept = new Set(filesOf(checkpoint).map((file) => file.id));
  const stillPushed = task.git?.pushed === true && task.git.head_sha === head_sha;
  return {
    checkpoint,
    ...forgetProof(task, checkpoint),
    ...(filesOf(task.checkpoint).some((file) => !kept.has(file.id)) && { needs_cleanup: task.rev }),
    ...(base_sha &&
      head_sha && {
        git: {
          branch: branchOf(task),
          target,
          base_sha,
          head_sha,
          files_changed,
          additions,
          deletions,
          pushed: pushed || stillPushed,
        },
      }),
  };
}

/**
 * A check or an approval says nothing of files that have changed since. Without this, a task that is
 * cancelled half-way through a follow-up, and pinned as done, would show the proof of its earlier work.
 */
function forgetProof({ run, checkpoint, brief, repeat }: TaskRecord, next: Checkpoint): Patch {
  const changed = checkpoint?.workspace?.tree_sha !== next.workspace?.tree_sha;
  // A merge run checks its tree before it saves it.
  if (!changed || !run || kindOf(run) !== 'work') return {};
  const { verify, review, ...evidence } = brief?.evidence ?? {};
  return {
    ...(brief?.finished && (verify || review) && { brief: { ...brief, evidence } }),
    ...(repeat && { repeat: { ...repeat, step: 'verify' } }),
  };
}

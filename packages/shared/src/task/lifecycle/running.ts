// Steps of a run. Each is refused unless it comes from the run that holds the lease.
import { briefFromFacts } from '../brief.ts';
import { type Asked, type Failure, toQuestion } from '../ending.ts';
import { cutText, roundCost } from '../limits.ts';
import { handlingOf, retryDelayMs } from '../reasons.ts';
import {
  branchOf,
  type Checkpoint,
  filesOf,
  holdsLease,
  type RunRecord,
  type RunResult,
  type TaskRecord,
} from '../record.ts';
import type { Question } from '../schema.ts';
import { type EventOf, type Patch, STALE, type Step } from './events.ts';
import { enqueue, explain } from './queueing.ts';

const ERROR_BYTES = 4096;
const PUSH_TIPS = 20;
const ANTHROPIC_CALL_ID = /^toolu_\w{16,200}$/;

export function claimed(
  task: TaskRecord,
  { delivery, claim }: EventOf<'claimed'>,
  now: Date,
): Step {
  if (delivery !== task.delivery || holdsLease(task)) return STALE;
  const { type: agent, model } = task.assigned;
  const number = (task.run?.number ?? 0) + 1;
  return {
    ...explain(),
    state: 'running',
    pin: undefined,
    run: { ...claim, number, agent, model, phase: 'restore', started_at: now.toISOString() },
    lease_renewed_at: now,
  };
}

export function checkpointed(
  task: TaskRecord,
  { run, checkpoint, pushing }: EventOf<'checkpointed'>,
): Step {
  if (!leasedRun(task, run)) return STALE;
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
    judging: { request: task.rev, forced: false },
    ...(result.checkpoint && adopt(task, result.checkpoint, result.pushed)),
    ...(result.cost_usd !== undefined && {
      cost_usd: roundCost((task.cost_usd ?? 0) + result.cost_usd),
    }),
    ...(result.exit_code !== undefined && { open_todos: todosForNextRun(result) }),
    ...nextState(task, run, result, now),
  };
}

/**
 * An answer must name exactly one question, even after a restore has made the task repeat its run
 * numbers. So the id holds part of the run's random one, unless the agent's own is random too.
 */
export function openQuestion(task: TaskRecord, asked: Asked, source: Question['source']): Question {
  const { id = '' } = asked;
  const used = task.interactions?.some((earlier) => earlier.tool_use_id === id);
  const ownId = `question-${task.run?.number}-${task.run?.id.slice(0, 8)}`;
  return toQuestion(asked, ANTHROPIC_CALL_ID.test(id) && !used ? id : ownId, source);
}

function nextState(
  task: TaskRecord,
  run: RunRecord,
  { ending, evidence = {} }: RunResult,
  now: Date,
): Exclude<Step, { refused: string }> {
  // A person cancelled or interrupted the task during this run. If it is queued again, its job
  // could not claim it while this run held the lease, so a new delivery number sends another.
  if (task.state === 'queued') return { delivery: task.delivery + 1 };
  if (task.state !== 'running') return {};

  const brief = briefFromFacts(task.name, ending, evidence);
  if (ending.outcome === 'question') {
    const question = openQuestion(task, ending.question, 'tool');
    const { content, id: tool_use_id } = question;
    const append = [
      {
        type: 'question' as const,
        content,
        timestamp: now.toISOString(),
        tool_use_id,
        by: run.agent,
      },
    ];
    return {
      state: 'awaiting_answer',
      question,
      brief,
      faults: 0,
      failed_verify: undefined,
      append,
    };
  }
  if (ending.outcome !== 'completed') {
    const { reason, error } = ending;
    return (
      retryAfter(task, ending, now) ?? { state: 'failed', ...explain({ reason, error }), brief }
    );
  }

  const failed_verify = evidence.verify?.exit_code ? evidence.verify : undefined;
  if (failed_verify && task.verify_retries_used < task.verify_retries) {
    const verify_retries_used = task.verify_retries_used + 1;
    return {
      ...enqueue(task, { reason: 'verify' }),
      faults: 0,
      failed_verify,
      verify_retries_used,
    };
  }
  return { state: 'summarizing', faults: 0, failed_verify };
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
        blocked: reason !== 'rate_limit' && !task.agent.fallback,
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

/** Open to-do items carry over a question or a failure. A completed run's verdict has used them. */
function todosForNextRun({ ending, evidence }: RunResult): string[] | undefined {
  return ending.outcome === 'completed' ? undefined : evidence?.open_todos;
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

function adopt(task: TaskRecord, checkpoint: Checkpoint, pushed = false): Patch {
  const { workspace } = checkpoint;
  const { base_sha, head_sha, target, files_changed = 0, additions, deletions } = workspace ?? {};
  const kept = new Set(filesOf(checkpoint).map((file) => file.id));
  const stillPushed = task.git?.pushed === true && task.git.head_sha === head_sha;
  return {
    checkpoint,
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

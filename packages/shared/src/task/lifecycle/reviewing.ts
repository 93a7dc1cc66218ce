// Steps of a review. While one is under way, the verdict of done waits in `under_review`.
import { type Objection, overrule } from '../brief.ts';
import { firstLine } from '../limits.ts';
import type { Review } from '../proof.ts';
import { handlingOf, type Reason } from '../reasons.ts';
import type { RunResult, TaskRecord } from '../record.ts';
import type { AgentChoice, Brief } from '../schema.ts';
import { complete } from './completing.ts';
import type { Move, Patch } from './events.ts';
import { afterFailure } from './failing.ts';
import { enqueueRun, setReason } from './queueing.ts';
import { sendBack } from './send-back.ts';

const QUOTE_BYTES = 500;

/** A verdict of done stands, unless the task asks for a review and this tree has no approval. */
export function afterDone(task: TaskRecord, brief: Brief, now: Date): Move {
  const { review, last_review: last, checkpoint } = task;
  if (!review) return complete(task, brief, now);
  if (last?.review.verdict === 'approved' && last.tree_sha === checkpoint?.workspace?.tree_sha) {
    return complete(task, withReview(brief, last.review), now);
  }
  // A run would clear the pin, and Re-summarize must not undo what a person decided.
  return task.pin ? {} : startReview(task, brief);
}

export function startReview(task: TaskRecord, brief: Brief): Patch {
  return { ...enqueueRun(task, 'review', reviewerOf(task)), under_review: { brief } };
}

export function afterReview(task: TaskRecord, result: RunResult, now: Date): Move {
  const { ending, evidence = {} } = result;
  if ('reason' in ending && !isReviewersOwn(ending.reason)) {
    return afterFailure(task, ending, evidence, now);
  }
  // Only a person's action clears `under_review`, and that takes the task out of `running` first.
  if (!task.under_review) throw new Error(`Task ${task.id} is reviewed with no verdict waiting.`);
  const { brief } = task.under_review;
  const review = ending.outcome === 'completed' ? evidence.review : undefined;
  if (!review) return { ...afterSilence(task, brief, result, now), faults: 0 };

  const { tree_sha, head_sha } = task.checkpoint?.workspace ?? {};
  const next =
    review.verdict === 'approved'
      ? complete(task, withReview(brief, review), now)
      : afterFindings(task, brief, review, now);
  return { ...next, faults: 0, last_review: { tree_sha, head_sha, review } };
}

/** A lost runner, a quota or a spent budget says nothing about the reviewer. A crash does. */
function isReviewersOwn(reason: Reason): boolean {
  return handlingOf(reason) === 'fail' && reason !== 'budget' && reason !== 'setup';
}

function afterFindings(task: TaskRecord, done: Brief, review: Review, now: Date): Move {
  const { findings = 'The reviewer named no finding.', report } = review;
  const brief = withheld(withReview(done, review), {
    reason: `The reviewer asks for changes: ${firstLine(findings, QUOTE_BYTES)}`,
    next_step: 'Read the findings. Send a follow-up, or pin the task as done if they are wrong.',
  });
  const content = report ? `${findings}\n\nThe reviewer's report:\n${report}` : findings;
  const sent = sendBack(task, { cause: 'review', content }, now);
  return sent ? { ...sent, brief } : waitOnPerson(task, brief, now);
}

/** Silence never approves. The reviewer gets one more run, in a fresh conversation. */
function afterSilence(task: TaskRecord, done: Brief, { ending }: RunResult, now: Date): Move {
  const under_review = { brief: done, silent: true as const };
  if (!task.under_review?.silent) return { ...startReview(task, done), under_review };
  const cause = 'error' in ending ? ` ${firstLine(ending.error, QUOTE_BYTES)}` : '';
  const brief = withheld(done, {
    reason: `The reviewer twice ended without a \`Review:\` line.${cause}`,
    next_step: "Read the reviewer's log. Retry the review, or pin the task as done.",
  });
  return { ...waitOnPerson(task, brief, now), under_review };
}

function waitOnPerson(task: TaskRecord, brief: Brief, now: Date): Patch {
  return { ...complete(task, brief, now), ...setReason({ reason: 'review', error: brief.reason }) };
}

/** The review decides here, so it no longer matters whether the verdict model had failed. */
function withheld(done: Brief, why: Objection): Brief {
  return { ...overrule({ ...done, model_error: undefined }, why), source: 'facts' };
}

function withReview(brief: Brief, review: Review): Brief {
  return { ...brief, evidence: { ...brief.evidence, review } };
}

/** The author's model is kept only for an agent of the same type: it means nothing to another. */
function reviewerOf({ review, agent }: TaskRecord): AgentChoice {
  const type = review?.type ?? agent.type;
  return { type, model: review?.model ?? (type === agent.type ? agent.model : undefined) };
}

// Where every brief is built, whether the facts, the agent, a model or the rules decided it.
import { type Ending, questionText } from './ending.ts';
import { cutText, firstLine } from './limits.ts';
import { obstaclesIn, SENTENCE_BYTES } from './obstacles.ts';
import type { Brief, Evidence } from './schema.ts';

const FIELD_BYTES = 1000;

/** What one source concludes about a run. `toBrief` fills in the rest. */
export type Finding = Omit<Brief, 'goal' | 'evidence' | 'stage'> &
  Partial<Pick<Brief, 'goal' | 'stage'>>;

/**
 * Cuts each field to size and settles contradictions: a model that says both "finished" and
 * "blocked on review" is not finished. `goal` is used unless the finding words its own.
 */
export function toBrief(finding: Finding, goal: string, evidence: Evidence): Brief {
  const { next_step, blocked_on, model_error, model_tokens, stage = 'implementation' } = finding;
  const finished = finding.finished && !blocked_on;
  return {
    goal: finding.goal ? shortenField(finding.goal) : goal,
    current_state: shortenField(finding.current_state),
    finished,
    ...(next_step && !finished && { next_step: shortenField(next_step) }),
    ...(blocked_on && { blocked_on: shortenField(blocked_on) }),
    stage: finished && stage === 'implementation' ? 'review' : stage,
    source: finding.source,
    reason: shortenField(finding.reason),
    evidence,
    ...(model_error && { model_error: shortenField(model_error) }),
    ...(model_tokens && { model_tokens }),
  };
}

export type Objection = Pick<Brief, 'reason' | 'next_step'>;

/** Takes back a verdict of done, and keeps its account of the work. */
export function overrule(brief: Brief, objection: Objection): Brief {
  return toBrief({ ...brief, ...objection, finished: false }, brief.goal, brief.evidence);
}

export function shortenField(text: string): string {
  return cutText(text, FIELD_BYTES, '…');
}

/** A question, a crash, unsaved work, a failed check or push: none is done, whatever is said. */
export function briefFromFacts(
  goal: string,
  ending: Ending,
  evidence: Evidence,
): Brief | undefined {
  const fact = findInEnding(ending) ?? findInEvidence(evidence);
  return fact && toBrief({ ...fact, finished: false, source: 'facts' }, goal, evidence);
}

type Fact = Pick<Finding, 'current_state' | 'next_step' | 'reason'>;

function findInEnding(ending: Ending): Fact | undefined {
  if (ending.outcome === 'completed') return undefined;
  if (ending.outcome === 'question') {
    return {
      current_state: 'The agent stopped to ask a question.',
      next_step: `Answer: ${firstLine(questionText(ending.question), SENTENCE_BYTES)}`,
      reason: 'The agent asked a question that has no answer yet.',
    };
  }
  return {
    current_state: firstLine(ending.error, SENTENCE_BYTES),
    next_step: 'Read the error, then retry or send a follow-up.',
    reason: `The run did not end normally (${ending.reason}).`,
  };
}

function findInEvidence(evidence: Evidence): Fact | undefined {
  const [obstacle] = obstaclesIn(evidence);
  if (!obstacle) return undefined;
  const { current_state, next_step, detail: reason } = obstacle;
  return { current_state, next_step, reason };
}

// Where every brief is built, whether the facts, the agent, a model or the rules decided it.
import { type Ending, questionText } from './ending.ts';
import { cutText, firstLine } from './limits.ts';
import type { Brief, Evidence } from './schema.ts';

const FIELD_BYTES = 1000;
const SENTENCE_BYTES = 500;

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

function findInEvidence({ unsaved = [], verify, push_error }: Evidence): Fact | undefined {
  const [first] = unsaved;
  if (first) {
    const others = unsaved.length > 1 ? ` The evidence names ${unsaved.length - 1} more.` : '';
    return {
      current_state: 'Some of the work was not saved, or cannot go with the branch.',
      next_step: 'Send a follow-up that says what to do with it, or pin the task as done.',
      reason: `${first.path}: ${first.detail}${others}`,
    };
  }
  if (verify && verify.exit_code !== 0) {
    return {
      current_state: 'The agent ended its work, but the check fails.',
      next_step: 'Read the verify output, then send a follow-up.',
      reason: `The verify command \`${firstLine(verify.command)}\` exited with ${verify.exit_code}.`,
    };
  }
  if (push_error) {
    return {
      current_state: 'The work is committed, but not pushed.',
      next_step: 'Mend access to the remote and send a follow-up, or use `debrief checkout`.',
      reason: `The push failed: ${firstLine(push_error, SENTENCE_BYTES)}`,
    };
  }
  return undefined;
}

import { type Ending, questionText } from './ending.ts';
import { firstLine } from './limits.ts';
import type { Brief, Evidence } from './schema.ts';

const SENTENCE_BYTES = 500;

type Finding = Pick<Brief, 'current_state' | 'next_step' | 'reason'>;

/** The brief that no agent or model can argue with, if the facts give one. */
export function briefFromFacts(
  goal: string,
  ending: Ending,
  evidence: Evidence,
): Brief | undefined {
  const finding = findInEnding(ending) ?? findInEvidence(evidence);
  return (
    finding && {
      goal,
      finished: false,
      stage: 'implementation',
      source: 'facts',
      evidence,
      ...finding,
    }
  );
}

function findInEnding(ending: Ending): Finding | undefined {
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

function findInEvidence({ verify, push_error }: Evidence): Finding | undefined {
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

import { firstLine } from '@debrief/shared/task/limits';
import type { Case, Finding } from '../case.ts';
import { CUES, type Cue } from './cues.ts';
import { closingOf, type Sentence, sentencesOf, wordsOf } from './sentences.ts';
import { NOT_OWED } from './vocabulary.ts';

const QUOTE_BYTES = 200;
const REQUEST_CHARS = 2000;
const STATE_SENTENCES = 2;

/** Why the work is not done. */
type Objection = Pick<Finding, 'reason' | 'next_step' | 'blocked_on'>;

/** A guess from the ending and the evidence: done, unless something says otherwise. */
export function findByRules(input: Case): Finding {
  const { reading } = input;
  const sentences = sentencesOf(reading.last_message);
  const objection =
    inDeclaration(reading) ?? inEnding(sentences, requestOf(input)) ?? inEvidence(reading);
  return {
    current_state: reading.summary ?? openingOf(sentences),
    finished: !objection,
    source: 'rules',
    reason: 'The ending names nothing that is left to do or waited for.',
    ...objection,
  };
}

function inDeclaration({ declared }: Case['reading']): Objection | undefined {
  if (!declared || declared.outcome === 'finished') return undefined;
  const reason = `The agent's Outcome line says ${declared.outcome}.`;
  return declared.outcome === 'blocked'
    ? { reason, blocked_on: declared.detail || 'Something that the agent did not name.' }
    : { reason, next_step: declared.detail };
}

function inEnding(sentences: Sentence[], request: string): Objection | undefined {
  const context = { request, ending: sentences.map(({ words }) => words).join('\n') };
  const scopes: Record<Cue['scope'], Sentence[]> = {
    last: sentences
      .slice(-1)
      .filter(({ listed }) => !listed)
      .filter(mayBeOwed),
    closing: closingOf(sentences).filter(mayBeOwed),
    anywhere: sentences.filter(mayBeOwed),
  };
  for (const { name, blocked, scope, pattern, except, given = [] } of CUES) {
    if (!given.every((holds) => holds(context))) continue;
    const text = scopes[scope].findLast(
      ({ words }) => pattern.test(words) && !except?.test(words),
    )?.text;
    if (!text) continue;
    const reason = `The ending ${name}: “${firstLine(text, QUOTE_BYTES)}”`;
    return blocked ? { reason, blocked_on: text } : { reason, next_step: text };
  }
  return undefined;
}

function mayBeOwed({ words, heading }: Sentence): boolean {
  return !NOT_OWED.test(words) && !NOT_OWED.test(heading);
}

function requestOf({ instructions, interactions }: Case): string {
  const request =
    interactions.findLast(({ type }) => type === 'follow_up')?.content ?? instructions;
  return wordsOf(request.slice(0, REQUEST_CHARS));
}

function inEvidence(reading: Case['reading']): Objection | undefined {
  const [todo] = reading.open_todos;
  const [tool] = reading.denied_tools;
  if (todo) {
    const reason = `The agent's to-do list has an open item: “${firstLine(todo, QUOTE_BYTES)}”`;
    return { reason, next_step: todo };
  }
  if (tool) {
    const reason = `The agent was denied a tool: ${firstLine(tool, QUOTE_BYTES)}.`;
    return { reason, next_step: 'Check whether the work needed that tool.' };
  }
  if (!reading.declared && !reading.summary && !reading.last_message.trim()) {
    return { reason: 'The agent ended without a word.', next_step: 'Read the log.' };
  }
  return undefined;
}

function openingOf(sentences: Sentence[]): string {
  const prose = sentences.filter(({ words, heading }) => words !== heading);
  const opening = prose.slice(0, STATE_SENTENCES).map(({ text }) => text);
  return opening.join(' ') || 'The agent gave no account of its work.';
}

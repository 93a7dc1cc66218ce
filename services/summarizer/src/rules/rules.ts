import { firstLine } from '@debrief/shared/task/limits';
import type { Case, Finding } from '../case.ts';
import { type Context, CUES, type Cue } from './cues.ts';
import { findOmission } from './omission.ts';
import { closingOf, type Sentence, sentencesOf, wordsOf } from './sentences.ts';
import { asksForChange, NOT_OWED } from './vocabulary.ts';

const QUOTE_BYTES = 200;
const REQUEST_CHARS = 2000;
const STATE_SENTENCES = 2;

/** Why the work is not done. */
type Objection = Pick<Finding, 'reason' | 'next_step' | 'blocked_on'>;

/** A guess from the ending and the evidence: done, unless something says otherwise. */
export function findByRules(input: Case): Finding {
  const { reading } = input;
  const sentences = sentencesOf(reading.last_message);
  const context = contextOf(input, sentences);
  const objection =
    inDeclaration(reading) ??
    inEnding(sentences, context) ??
    inEvidence(reading) ??
    inOmission(reading, context);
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

function inEnding(sentences: Sentence[], context: Context): Objection | undefined {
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

function contextOf({ instructions, interactions, reading }: Case, sentences: Sentence[]): Context {
  const followUp = interactions.findLast(({ type }) => type === 'follow_up');
  const request = wordsOf((followUp?.content ?? instructions).slice(0, REQUEST_CHARS));
  return {
    ending: sentences.map(({ words }) => words).join('\n'),
    request,
    changeAsked: asksForChange(request),
    declared: reading.declared !== undefined,
  };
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

function inOmission({ last_message }: Case['reading'], context: Context): Objection | undefined {
  if (context.declared || !context.changeAsked) return undefined;
  const part = findOmission(context.request, last_message);
  if (!part) return undefined;
  const reason = `The ending says nothing of a part of the request: “${part}”`;
  return { reason, next_step: `Check on: ${part}` };
}

function openingOf(sentences: Sentence[]): string {
  const prose = sentences.filter(({ words, heading }) => words !== heading);
  const opening = prose.slice(0, STATE_SENTENCES).map(({ text }) => text);
  return opening.join(' ') || 'The agent gave no account of its work.';
}

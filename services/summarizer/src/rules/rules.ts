import { type Finding, firstLine } from '@debrief/shared/task';
import type { Case } from '../case.ts';
import { CUES, type Cue } from './cues.ts';
import { findOmission } from './omission.ts';
import { closingOf, reportOf, type Sentence, sentencesOf, wordsOf } from './sentences.ts';
import { findMissedTarget } from './target.ts';
import { requestOf, type Traits, traitsOf } from './traits.ts';
import { ASIDE, OFFER } from './vocabulary.ts';

const QUOTE_BYTES = 200;
const OPENING_SENTENCES = 2;

/** Why the work is not done. */
type Objection = Pick<Finding, 'reason' | 'next_step' | 'blocked_on'>;
type Scopes = Record<Cue['scope'], Sentence[]>;

/** A guess from the ending and the evidence: done, unless something says otherwise. */
export function findByRules(input: Case): Finding {
  const { reading } = input;
  const sentences = sentencesOf(reading.last_message);
  const traits = traitsOf(input, sentences);
  const objection =
    inDeclaration(reading) ??
    inEnding(scopesOf(reading.last_message, sentences), traits) ??
    inEvidence(input) ??
    inRequest(input, sentences, traits);
  return {
    current_state: reading.summary ?? stateOf(sentences),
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

function scopesOf(message: string, sentences: Sentence[]): Scopes {
  const closing = closingOf(sentences);
  return {
    last: sentences.slice(-1).filter(({ listed, words }) => !listed && !OFFER.test(words)),
    'sign-off': closingOf(sentencesOf(reportOf(message))).filter(mayBeOwed),
    closing: closing.filter(mayBeOwed),
    'both ends': [...openingOf(sentences), ...closing].filter(mayBeOwed),
    anywhere: sentences.filter(mayBeOwed),
  };
}

function inEnding(scopes: Scopes, traits: Traits): Objection | undefined {
  for (const { name, scope, pattern, except, given = [], blocked } of CUES) {
    if (!given.every((trait) => traits[trait])) continue;
    const text = scopes[scope].findLast(
      ({ words }) => pattern.test(words) && !except?.test(words),
    )?.text;
    if (!text) continue;
    const reason = `The ending ${name}: “${firstLine(text, QUOTE_BYTES)}”`;
    const onOthers = blocked === 'always' || (blocked && traits.outsiderNamed);
    return onOthers ? { reason, blocked_on: text } : { reason, next_step: text };
  }
  return undefined;
}

function mayBeOwed({ words, heading }: Sentence): boolean {
  return ![words, heading].some((text) => OFFER.test(text) || ASIDE.test(text));
}

function inEvidence({ evidence, reading }: Case): Objection | undefined {
  const [todo] = evidence.open_todos ?? [];
  const [tool] = evidence.denied_tools ?? [];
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

function inRequest(input: Case, sentences: Sentence[], traits: Traits): Objection | undefined {
  if (!traits.undeclared || !traits.changeAsked) return undefined;
  const request = requestOf(input);
  const target = findMissedTarget(wordsOf(request), sentences.map(({ words }) => words).join('\n'));
  if (target) {
    const reason = `No figure in the ending meets the target of ${target}.`;
    return { reason, next_step: `Reach the target of ${target}.` };
  }
  const part = findOmission(request, input.reading.last_message);
  if (!part) return undefined;
  const reason = `The ending says nothing of a part of the request: “${part}”`;
  return { reason, next_step: `Check on: ${part}` };
}

function openingOf(sentences: Sentence[]): Sentence[] {
  return sentences.filter(({ words, heading }) => words !== heading).slice(0, OPENING_SENTENCES);
}

function stateOf(sentences: Sentence[]): string {
  const opening = openingOf(sentences).map(({ text }) => text);
  return opening.join(' ') || 'The agent gave no account of its work.';
}

import type { Asked, QuestionItem } from '@debrief/shared/task';
import { closingOf, type Sentence, sentencesOf } from './rules/sentences.ts';
import { ASKS_FOR_INPUT, ASKS_TO_CHOOSE, anyOf } from './rules/vocabulary.ts';

const SENTENCES_READ = 100;
const ASKS = /[?？][*_)]*$/;
const ASKS_UNMARKED = anyOf(ASKS_FOR_INPUT, ASKS_TO_CHOOSE);
const LABELLED = /^\*\*(.+?):?\*\*\s*[:–—-]?\s*(.*)$/;

type Option = QuestionItem['options'][number];

/** What the close of a message asks in prose, with the choices that it lists. */
export function findQuestion(message: string): Asked | undefined {
  const sentences = sentencesOf(message).slice(-SENTENCES_READ);
  const closing = new Set(closingOf(sentences));
  const marked = [...closing].some(({ text }) => ASKS.test(text));
  const items = sentences.flatMap((sentence, at) => {
    if (!ASKS.test(sentence.text) && (marked || !ASKS_UNMARKED.test(sentence.words))) return [];
    const listed = choicesAround(sentences, at);
    if (![sentence, ...listed].some((part) => closing.has(part))) return [];
    const question = sentence.text.replaceAll('**', '');
    return { question, options: toOptions(listed), multi_select: false };
  });
  return items.length > 0 ? { items } : undefined;
}

/** The list right after a question or, for one that asks "which", right before it. */
function choicesAround(sentences: Sentence[], at: number): Sentence[] {
  const question = sentences[at];
  if (!question || question.listed) return [];
  const after = leadingList(sentences.slice(at + 1));
  if (after.length > 0 || !/\b(?:which|prefer)\b/.test(question.words)) return after;
  return leadingList(sentences.slice(0, at).reverse()).reverse();
}

function leadingList(sentences: Sentence[]): Sentence[] {
  const end = sentences.findIndex(({ listed }) => !listed);
  const list = end < 0 ? sentences : sentences.slice(0, end);
  // A list of questions offers no choices: each is an item of its own.
  return list.some(({ text }) => ASKS.test(text)) ? [] : list;
}

function toOptions(listed: Sentence[]): Option[] {
  const entries = new Set(listed.flatMap((sentence) => sentence.listed ?? []));
  if (entries.size < 2) return [];
  return [...entries].map((entry) => {
    const [, label = entry, description] = LABELLED.exec(entry) ?? [];
    return { label, ...(description && { description }) };
  });
}

// The limits and ids of a task's questions, answers and follow-ups.
import { type Asked, toQuestion } from '../ending.ts';
import { byteLength, cutText, formatBytes, LIMITS } from '../limits.ts';
import type { TaskRecord } from '../record.ts';
import type { Interaction, Question } from '../schema.ts';
import { type Move, type Refusal, refuse } from './events.ts';

/** Tiny messages would otherwise outgrow the document long before they reach the byte limit. */
const MAX_INTERACTIONS = 10_000;
/** The least that a shortened entry keeps. 10,000 of these leave room for any question and its answer. */
const KEPT_BYTES = 160;
/** A question whose parts and options are larger is entered as text alone. */
const ITEMS_BYTES = 4 * LIMITS.message;
const SHORTENED_MARK = '\n[cut to make room for an answer]';
const ANTHROPIC_CALL_ID = /^toolu_\w{1,200}$/;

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

export function overLimit(task: TaskRecord, append: Interaction[]): Refusal | undefined {
  const all = [...(task.interactions ?? []), ...append];
  const bytes = sizeOf(all);
  if (bytes <= LIMITS.interactions && all.length <= MAX_INTERACTIONS) return undefined;
  const limit =
    bytes > LIMITS.interactions ? formatBytes(LIMITS.interactions) : `${MAX_INTERACTIONS} entries`;
  return refuse(
    'interactions_limit',
    `The task's interactions would be over the limit of ${limit} in all. Go on in a new task.`,
  );
}

/** Bytes can be freed for a question and its answer, but entries are never removed. */
export function mayAsk({ interactions = [] }: TaskRecord): boolean {
  return interactions.length + 2 <= MAX_INTERACTIONS;
}

/**
 * An open question can always be answered. If the answer does not fit, earlier entries lose just
 * enough of their ends, oldest first: what agents wrote, which is also in the logs, before what people did.
 */
export function appendAnswer(task: TaskRecord, append: Interaction[]): Move {
  const interactions = [...(task.interactions ?? []), ...append];
  let excess = sizeOf(interactions) - LIMITS.interactions;
  if (excess <= 0) return { append };

  const earlier = [...interactions.entries()].slice(0, -2);
  const order = [
    ...earlier.filter(([, entry]) => !isFromPerson(entry)),
    ...earlier.filter(([, entry]) => isFromPerson(entry)),
  ];
  for (const [at, entry] of order) {
    if (excess <= 0) break;
    const shorter = shorten(entry, excess);
    const freed = sizeOf([entry]) - sizeOf([shorter]);
    if (freed > 0) interactions[at] = shorter;
    excess -= freed;
  }
  return { interactions };
}

function isFromPerson({ type, cause }: Interaction): boolean {
  return type !== 'question' && (!cause || cause === 'forge');
}

function shorten(entry: Interaction, excess: number): Interaction {
  const { items: _items, answers: _answers, ...rest } = entry;
  const room = Math.max(KEPT_BYTES, sizeOf([entry]) - excess);
  return { ...rest, content: cutText(entry.content, room, SHORTENED_MARK), shortened: true };
}

function sizeOf(entries: Interaction[]): number {
  return entries.reduce(
    (sum, { content, items }) => sum + byteLength(content + (items ? JSON.stringify(items) : '')),
    0,
  );
}

export function questionEntry(
  task: TaskRecord,
  question: Question,
  timestamp: string,
): Interaction {
  const { content, items, id: tool_use_id } = question;
  const parts = items.length > 1 && byteLength(JSON.stringify(items)) <= ITEMS_BYTES && { items };
  return { type: 'question', content, timestamp, tool_use_id, by: task.run?.agent, ...parts };
}

// The limits and ids of a task's questions, answers and follow-ups.
import { type Asked, toQuestion } from '../ending.ts';
import { byteLength, formatBytes, LIMITS } from '../limits.ts';
import type { TaskRecord } from '../record.ts';
import type { Interaction, Question } from '../schema.ts';
import { type Refusal, refuse } from './events.ts';

/** Tiny messages would otherwise outgrow the document long before they reach the byte limit. */
const MAX_INTERACTIONS = 10_000;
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
  const bytes = all.reduce(
    (sum, { content, items }) => sum + byteLength(content + (items ? JSON.stringify(items) : '')),
    0,
  );
  if (bytes <= LIMITS.interactions && all.length <= MAX_INTERACTIONS) return undefined;
  const limit =
    bytes > LIMITS.interactions ? formatBytes(LIMITS.interactions) : `${MAX_INTERACTIONS} entries`;
  return refuse(
    'interactions_limit',
    `The task's interactions would be over the limit of ${limit} in all. Go on in a new task.`,
  );
}

/**
 * An open question can always be answered, even if that takes the interactions past their limit.
 * So once they are past it, no question opens, and they can grow no further.
 */
export function mayAsk(task: TaskRecord): boolean {
  return overLimit(task, []) === undefined;
}

export function questionEntry(
  task: TaskRecord,
  question: Question,
  timestamp: string,
): Interaction {
  const { content, items, id: tool_use_id } = question;
  const parts = items.length > 1 && { items };
  return { type: 'question', content, timestamp, tool_use_id, by: task.run?.agent, ...parts };
}

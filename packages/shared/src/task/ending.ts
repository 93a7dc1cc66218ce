import { cutText, LIMITS } from './limits.ts';
import type { Reason } from './reasons.ts';
import type { Question, QuestionItem } from './schema.ts';

/** A question as an agent put it. The lifecycle gives it an id of its own when it needs one. */
export interface Asked {
  id?: string;
  items: QuestionItem[];
}

export interface Failure {
  /** `incomplete`: the agent stopped, or was stopped, before it gave a result. */
  outcome: 'failed' | 'incomplete';
  reason: Reason;
  error: string;
  /** When the provider said that its limit resets. */
  retry_at?: string;
  /** The limit is that of the run's model, and the account's other models still work. */
  model_only?: true;
}

/** How an agent's turn ended: one vocabulary for runs and for log files. */
export type Ending = { outcome: 'completed' } | { outcome: 'question'; question: Asked } | Failure;

const MAX_ITEMS = 16;
const MAX_OPTIONS = 32;
const OPTION_BYTES = 512;

export function questionText(asked: Asked): string {
  return cutText(asked.items.map((item) => item.question).join('\n'));
}

/** Bounds an agent's question, so that no output can outgrow the task's document. */
export function toQuestion(asked: Asked, id: string, source: Question['source']): Question {
  const items = asked.items.slice(0, MAX_ITEMS);
  return {
    id,
    content: questionText(asked),
    source,
    items: items.map((item) => ({
      question: cutText(item.question, Math.floor(LIMITS.message / items.length)),
      options: item.options.slice(0, MAX_OPTIONS).map(({ label, description }) => ({
        label: cutText(label, OPTION_BYTES, '…'),
        ...(description && { description: cutText(description, OPTION_BYTES, '…') }),
      })),
      multi_select: item.multi_select,
    })),
  };
}

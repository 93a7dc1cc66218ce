import type { Answer, QuestionItem, Task } from '@debrief/shared/client';
import type { AnswerDraft, Part } from './drafts.ts';

export const BLANK: Part = { picked: [], text: '' };

export function withPick(item: QuestionItem, part: Part, label: string): Part {
  const others = item.multi_select ? part.picked.filter((other) => other !== label) : [];
  return { ...part, picked: part.picked.includes(label) ? others : [...others, label] };
}

/** An option and the words typed beside it both count, as in "Yes, only on staging". */
export function wordsOf({ picked, text }: Part): string {
  return [...picked, text.trim()].filter(Boolean).join(', ');
}

/** The request, once every item has a reply. */
export function toAnswer(parts: Part[]): Answer | undefined {
  const answers = parts.map(wordsOf);
  return answers.includes('') ? undefined : { answers };
}

/** The answer may have been taken although the reply to it was lost. */
export function isAnswerStored(draft: AnswerDraft, { interactions = [] }: Task): boolean {
  const stored = interactions.find(
    ({ type, tool_use_id }) => type === 'answer' && tool_use_id === draft.questionId,
  );
  const given = stored?.answers?.map(({ answer }) => answer).join('\n') ?? stored?.content;
  return given === draft.parts.map(wordsOf).join('\n');
}

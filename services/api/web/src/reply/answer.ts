import type { Answer, QuestionItem } from '@debrief/shared/client';
import type { Part } from './drafts.ts';

export const BLANK: Part = { picked: [], text: '' };

export function withPick(item: QuestionItem, part: Part, label: string): Part {
  const others = item.multi_select ? part.picked.filter((other) => other !== label) : [];
  return { ...part, picked: part.picked.includes(label) ? others : [...others, label] };
}

/** Where only one choice is allowed, the last one made stands: an option or the person's own words. */
export function withText(item: QuestionItem, part: Part, text: string): Part {
  return { picked: item.multi_select ? part.picked : [], text };
}

export function choicesOf({ picked, text }: Part): string[] {
  return [...picked, text.trim()].filter(Boolean);
}

/** The request, once every item has a reply. */
export function toAnswer(items: QuestionItem[], parts: Part[]): Answer | undefined {
  const answers = items.map((item, index) => {
    const choices = choicesOf(parts[index] ?? BLANK);
    return item.multi_select ? choices : (choices[0] ?? '');
  });
  return answers.every((answer) => answer.length > 0) ? { answers } : undefined;
}

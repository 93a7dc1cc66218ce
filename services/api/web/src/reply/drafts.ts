// Unsent text lives outside the components, since a live update can move or remove any of them.
// It is also kept in the tab's storage, since phones reload tabs at will.
import { useSyncExternalStore } from 'react';
import { z } from 'zod';
import { createStore } from '../data/store.ts';

const STORAGE_KEY = 'debrief-drafts';

const partSchema = z.object({ picked: z.array(z.string()), text: z.string() });
/** The reply to one item of a question. */
export type Part = z.infer<typeof partSchema>;

const answerDraftSchema = z.object({
  taskId: z.string(),
  questionId: z.string(),
  /** A revision of the task at which the question was open. */
  rev: z.int(),
  parts: z.array(partSchema),
});
export type AnswerDraft = z.infer<typeof answerDraftSchema>;
type AnswerId = Pick<AnswerDraft, 'taskId' | 'questionId'>;

const draftsSchema = z.object({
  answers: z.array(answerDraftSchema),
  followUps: z.record(z.string(), z.string()),
});
type Drafts = z.infer<typeof draftsSchema>;

const drafts = createStore(restore());

function restore(): Drafts {
  try {
    return draftsSchema.parse(JSON.parse(sessionStorage.getItem(STORAGE_KEY) ?? ''));
  } catch {
    return { answers: [], followUps: {} };
  }
}

function update(change: Partial<Drafts>): void {
  drafts.set({ ...drafts.get(), ...change });
  try {
    sessionStorage.setItem(STORAGE_KEY, JSON.stringify(drafts.get()));
  } catch {
    // Storage is full or forbidden. The drafts still last as long as the page.
  }
}

const sameAnswer = (a: AnswerId, b: AnswerId): boolean =>
  a.taskId === b.taskId && a.questionId === b.questionId;

export function useAnswerDrafts(): AnswerDraft[] {
  return useSyncExternalStore(drafts.subscribe, () => drafts.get().answers);
}

export function useAnswerDraft(id: AnswerId): AnswerDraft | undefined {
  return useSyncExternalStore(drafts.subscribe, () =>
    drafts.get().answers.find((draft) => sameAnswer(draft, id)),
  );
}

export function saveAnswerDraft(draft: AnswerDraft): void {
  const others = drafts.get().answers.filter((other) => !sameAnswer(other, draft));
  const blank = draft.parts.every(({ picked, text }) => picked.length === 0 && text === '');
  update({ answers: blank ? others : [...others, draft] });
}

export function dropAnswerDraft(id: AnswerId): void {
  update({ answers: drafts.get().answers.filter((draft) => !sameAnswer(draft, id)) });
}

export function useFollowUpDraft(taskId: string): string {
  return useSyncExternalStore(drafts.subscribe, () => drafts.get().followUps[taskId] ?? '');
}

export function saveFollowUpDraft(taskId: string, text: string): void {
  const { [taskId]: _, ...others } = drafts.get().followUps;
  update({ followUps: text ? { ...others, [taskId]: text } : others });
}

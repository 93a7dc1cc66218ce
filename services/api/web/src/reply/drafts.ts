import { z } from 'zod';
import { draftFileSchema } from '../attach/files.ts';
import { createDrafts } from '../data/drafts.ts';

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

export const answerDrafts = createDrafts('answers', answerDraftSchema);

export function answerId(draft: Pick<AnswerDraft, 'taskId' | 'questionId'>): string {
  return `${draft.taskId} ${draft.questionId}`;
}

export function saveAnswerDraft(draft: AnswerDraft): void {
  const blank = draft.parts.every(({ picked, text }) => picked.length === 0 && text === '');
  answerDrafts.set(answerId(draft), blank ? undefined : draft);
}

const commentSchema = z.object({
  path: z.string(),
  line: z.int(),
  /** It is on a line that the work removes, so `line` counts in the old file. */
  removed: z.boolean(),
  code: z.string(),
  text: z.string(),
});
export type LineComment = z.infer<typeof commentSchema>;

const followUpDraftSchema = z.object({
  text: z.string(),
  comments: z.array(commentSchema),
  files: z.array(draftFileSchema),
  /** The task as its writer last saw it. */
  seen: z.object({ rev: z.int(), status: z.string(), question: z.string().optional() }),
  /** A request that got no reply. It is repeated as it was, so that it is stored only once. */
  attempt: z.object({ key: z.string(), interrupt: z.boolean(), after: z.string() }).optional(),
});
export type FollowUpDraft = z.infer<typeof followUpDraftSchema>;

/** By task. */
export const followUpDrafts = createDrafts('follow-ups', followUpDraftSchema);

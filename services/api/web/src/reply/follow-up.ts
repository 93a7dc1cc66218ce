// A follow-up is a message and any comments on lines of the diff, sent as one text, with any files.
import type { Task, TaskRow } from '@debrief/shared/client';
import { idsOf, markRefused } from '../attach/files.ts';
import { api, isRefusal } from '../data/api.ts';
import { randomKey } from '../data/drafts.ts';
import { type FollowUpDraft, followUpDrafts, type LineComment } from './drafts.ts';

type Words = Pick<FollowUpDraft, 'text' | 'comments' | 'files'>;
export type Line = Omit<LineComment, 'text'>;

export const NO_WORDS: Words = { text: '', comments: [], files: [] };
/** The statuses with which the API itself turns a follow-up down, having stored nothing. */
const REFUSALS = [400, 403, 409, 413, 422];

export function placeOf({ path, line, removed }: Line): string {
  return `${path}:${line}${removed ? ' (removed)' : ''}`;
}

export function contentOf({ text, comments }: Words): string {
  const written = comments
    .filter((comment) => comment.text.trim())
    .map((comment) => `${placeOf(comment)}\n> ${comment.code}\n${comment.text.trim()}`);
  return [text.trim(), ...written].filter(Boolean).join('\n\n');
}

export function seenAs({ rev, status, question }: TaskRow): FollowUpDraft['seen'] {
  return { rev, status, question: question?.id };
}

export function editFollowUp(task: TaskRow, change: Partial<Words>): void {
  const { text, comments, files } = { ...NO_WORDS, ...followUpDrafts.get(task.id), ...change };
  const blank = text === '' && comments.length === 0 && files.length === 0;
  followUpDrafts.set(task.id, blank ? undefined : { text, comments, files, seen: seenAs(task) });
}

export function isSameLine(a: Line, b: Line): boolean {
  return placeOf(a) === placeOf(b) && a.code === b.code;
}

/** Adds or changes the comment on a line. With no text, it removes it. */
export function setComment(task: TaskRow, line: Line, text: string | undefined): void {
  const { comments } = followUpDrafts.get(task.id) ?? NO_WORDS;
  const at = comments.findIndex((comment) => isSameLine(comment, line));
  const comment = text === undefined ? [] : [{ ...line, text }];
  editFollowUp(task, {
    comments: comments.toSpliced(at < 0 ? comments.length : at, 1, ...comment),
  });
}

export async function sendFollowUp(task: TaskRow, draft: FollowUpDraft): Promise<Task> {
  const attempt = draft.attempt ?? {
    key: randomKey(),
    interrupt: task.state === 'running',
    after: task.updated_at,
  };
  const sent = { ...draft, attempt };
  // A comment may be written while the request is under way, and must not be dropped with it.
  const unlessEdited = (next: FollowUpDraft | undefined): void => {
    if (followUpDrafts.get(task.id) === sent) followUpDrafts.set(task.id, next);
  };
  followUpDrafts.set(task.id, sent);
  try {
    const message = {
      content: contentOf(draft),
      interrupt: attempt.interrupt,
      attachments: idsOf(draft.files),
    };
    const reply = await api.sendMessage(task.id, message, { idempotencyKey: attempt.key });
    unlessEdited(undefined);
    return reply;
  } catch (error) {
    const files = markRefused(draft.files, error);
    if (isRefusal(error, ...REFUSALS)) unlessEdited({ ...draft, files, attempt: undefined });
    throw error;
  }
}

/** It may have been taken although the reply to it was lost. */
export function isFollowUpStored(draft: FollowUpDraft, { interactions = [] }: Task): boolean {
  const { attempt } = draft;
  return interactions.some(
    ({ type, timestamp, content }) =>
      attempt && type === 'follow_up' && timestamp > attempt.after && content === contentOf(draft),
  );
}

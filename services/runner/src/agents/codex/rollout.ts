// Codex's rollout file: where it is, what it has been told, and what it has asked.
import { randomBytes } from 'node:crypto';
import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { QuestionItem } from '@debrief/shared/task';
import { z } from 'zod';
import { passageIdsIn } from '../prompt/passages.ts';
import type { ConversationFile } from '../adapter.ts';
import { namesIn, readRecords } from '../files.ts';

const DAY_MS = 24 * 3600 * 1000;

const promptSchema = z.object({
  type: z.literal('response_item'),
  payload: z.object({
    role: z.literal('user'),
    content: z.array(z.object({ text: z.string().default('') })),
  }),
});

const builtInQuestionSchema = z.object({
  type: z.literal('event_msg'),
  payload: z.object({
    type: z.literal('item_completed'),
    item: z.object({
      questions: z.array(z.object({ title: z.string(), options: z.array(z.string()).nullish() })),
    }),
  }),
});

export interface RestoredRollout extends ConversationFile {
  /** Where this turn's records start. */
  bytes: number;
}

/**
 * Puts a stored rollout where Codex looks for it, as a thread with a new id. Codex indexes threads
 * in SQLite, and under the old id would trust what it indexed last time over the file.
 */
export async function restoreRollout(
  codexHome: string,
  stored: ConversationFile,
): Promise<RestoredRollout> {
  // Only the random end of the id changes, so that it is still a UUID of the same version.
  const sessionId = stored.sessionId.slice(0, -12) + randomBytes(6).toString('hex');
  const now = new Date();
  const folder = dayFolder(codexHome, now);
  const time = now.toISOString().slice(0, 19).replaceAll(':', '-');
  const path = join(folder, `rollout-${time}-${sessionId}.jsonl`);

  const content = await readFile(stored.path);
  for (let at = -1; (at = content.indexOf(stored.sessionId, at + 1)) >= 0; ) {
    content.write(sessionId, at);
  }
  await mkdir(folder, { recursive: true });
  await writeFile(path, content, { mode: 0o600 });
  return { sessionId, path, bytes: content.length };
}

/** Folders are named for Codex's local date, which is within a day of the UTC one. */
export async function findRollout(
  codexHome: string,
  sessionId: string,
  started: Date,
): Promise<ConversationFile | undefined> {
  for (const days of [0, 1, -1]) {
    const folder = dayFolder(codexHome, new Date(started.getTime() + days * DAY_MS));
    const name = (await namesIn(folder)).find((file) => file.endsWith(`-${sessionId}.jsonl`));
    if (name) return { sessionId, path: join(folder, name) };
  }
  return undefined;
}

function dayFolder(codexHome: string, day: Date): string {
  return join(codexHome, 'sessions', ...day.toISOString().slice(0, 10).split('-'));
}

export async function readPassageIds(path: string): Promise<Set<string>> {
  const prompts = await readRecords(path, promptSchema);
  return passageIdsIn(prompts.flatMap(({ payload }) => payload.content.map(({ text }) => text)));
}

/** `request_user_input_async` does not pause, and on stdout it looks like any other message. */
export async function readBuiltInQuestions(path: string, from: number): Promise<QuestionItem[]> {
  const records = await readRecords(path, builtInQuestionSchema, from);
  return records
    .flatMap(({ payload }) => payload.item.questions)
    .map(({ title, options }) => ({
      question: title,
      options: (options ?? []).map((label) => ({ label })),
      multi_select: false,
    }));
}

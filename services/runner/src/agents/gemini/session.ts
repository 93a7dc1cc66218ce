// Gemini's session file: where it is, and what it has been told.
import { copyFile, mkdir } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { z } from 'zod';
import { passageIdsIn } from '../prompt/passages.ts';
import type { ConversationFile } from '../adapter.ts';
import { namesIn, readRecords } from '../files.ts';

const recordSchema = z.union([
  z.object({ $rewindTo: z.string() }),
  z.object({
    id: z.string(),
    type: z.string(),
    content: z.array(z.object({ text: z.string().default('') })).catch([]),
  }),
]);

/** When a request fails, Gemini takes its prompt back with a `$rewindTo` record. */
export async function readPassageIds(path: string): Promise<Set<string>> {
  const messages: { id: string; prompts: string[] }[] = [];
  for (const record of await readRecords(path, recordSchema)) {
    if ('$rewindTo' in record) {
      const first = messages.findIndex(({ id }) => id === record.$rewindTo);
      if (first >= 0) messages.length = first;
    } else {
      const prompts = record.type === 'user' ? record.content.map(({ text }) => text) : [];
      messages.push({ id: record.id, prompts });
    }
  }
  return passageIdsIn(messages.flatMap(({ prompts }) => prompts));
}

/** Gemini names a project after its folder: `Task_1.A` is `task-1-a`. */
function chatsFolder(home: string, workspace: string): string {
  const words = basename(workspace)
    .toLowerCase()
    .match(/[a-z0-9]+/g) ?? ['project'];
  return join(home, '.gemini', 'tmp', words.join('-'), 'chats');
}

function nameEnding(sessionId: string): string {
  return `-${sessionId.slice(0, 8)}.jsonl`;
}

/** `--session-file` would be shorter, but its import forgets the prompts that were compressed away. */
export async function restoreSession(
  home: string,
  workspace: string,
  { sessionId, path }: ConversationFile,
): Promise<void> {
  const chats = chatsFolder(home, workspace);
  await mkdir(chats, { recursive: true });
  await copyFile(path, join(chats, `session-restored${nameEnding(sessionId)}`));
}

export async function findSession(
  home: string,
  workspace: string,
  sessionId: string,
): Promise<ConversationFile | undefined> {
  const chats = chatsFolder(home, workspace);
  const names = (await namesIn(chats)).filter((file) => file.endsWith(nameEnding(sessionId)));
  const name = names.find((file) => file.startsWith('session-restored')) ?? names[0];
  return name ? { sessionId, path: join(chats, name) } : undefined;
}

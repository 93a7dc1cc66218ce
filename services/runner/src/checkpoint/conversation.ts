// A CLI's conversation file, on its way into a checkpoint and back out.
import { copyFile, open, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { downloadFile, type Store } from '@debrief/shared/store';
import type { SavedConversation } from '@debrief/shared/task';
import type { ConversationFile } from '../agents/adapter.ts';

const WINDOW_BYTES = 64 * 1024;
const NEWLINE = 10;

export async function restoreConversation(
  store: Store,
  saved: SavedConversation,
  folder: string,
): Promise<ConversationFile | undefined> {
  if (!saved.file) return undefined;
  const path = join(folder, 'restored-conversation.jsonl');
  await writeFile(path, downloadFile(store, saved.file), { mode: 0o600 });
  return { sessionId: saved.session_id, path };
}

/** Copies a conversation that a CLI may be writing to, less a last line that is not whole. */
export async function copyWholeLines(source: string, copy: string): Promise<number> {
  await copyFile(source, copy);
  const file = await open(copy, 'r+');
  try {
    const window = Buffer.alloc(WINDOW_BYTES);
    let end = (await file.stat()).size;
    while (end > 0) {
      const start = Math.max(0, end - WINDOW_BYTES);
      const { bytesRead } = await file.read(window, 0, end - start, start);
      const newline = window.subarray(0, bytesRead).lastIndexOf(NEWLINE);
      end = start + newline + 1;
      if (newline >= 0) break;
    }
    await file.truncate(end);
    return end;
  } finally {
    await file.close();
  }
}

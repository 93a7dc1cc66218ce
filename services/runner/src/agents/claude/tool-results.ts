// Claude Code keeps a large tool result in a file beside the conversation, which holds only its
// path. To travel with the conversation, each such file is added to it as a record of Debrief's.
import { appendFile, lstat, mkdir, readFile, utimes, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { z } from 'zod';
import type { ConversationFile } from '../adapter.ts';
import { ifPresent, namesIn, parseAs } from '../files.ts';

const RECORD_TYPE = 'debrief-tool-result';
/** They count towards a checkpoint's limit, and must never cost the task its work. */
const MAX_BYTES = 16 * 1024 * 1024;

const fileName = z.string().regex(/^(?!\.)[^/\0]+$/);
const recordSchema = z.object({ path: z.string(), base64: z.string() });
const placeSchema = z.tuple([fileName, z.string(), z.literal('tool-results'), fileName]);

/** The session's own folders: one under each project in which it has run. */
export async function sessionFolders(projects: string, sessionId: string): Promise<string[]> {
  const folders: string[] = [];
  for (const project of await namesIn(projects)) {
    const folder = join(projects, project, sessionId);
    if ((await ifPresent(lstat(folder)))?.isDirectory()) folders.push(folder);
  }
  return folders;
}

/** The conversation to store: `live` itself, or a copy at `packed` with the newest results added. */
export async function packToolResults(
  projects: string,
  live: ConversationFile,
  packed: string,
): Promise<ConversationFile> {
  const results = await findToolResults(projects, live.sessionId);
  if (results.length === 0) return live;
  const { mtime } = await lstat(live.path);
  await writeFile(packed, '', { mode: 0o600 });
  for (const path of results) {
    const base64 = await readFile(path, 'base64');
    await appendFile(packed, `${JSON.stringify({ type: RECORD_TYPE, path, base64 })}\n`);
  }
  // The conversation goes last, since its last line may be half written.
  await appendFile(packed, await readFile(live.path));
  // A conversation that has not changed is not uploaded again.
  await utimes(packed, mtime, mtime);
  return { ...live, path: packed };
}

async function findToolResults(projects: string, sessionId: string): Promise<string[]> {
  const files: { path: string; size: number; mtimeMs: number }[] = [];
  for (const session of await sessionFolders(projects, sessionId)) {
    const folder = join(session, 'tool-results');
    for (const name of await namesIn(folder)) {
      const path = join(folder, name);
      const info = await lstat(path);
      const isOwn = info.isFile() && (await lstat(folder)).isDirectory();
      if (isOwn) files.push({ path, size: info.size, mtimeMs: info.mtimeMs });
    }
  }
  const kept: string[] = [];
  let room = MAX_BYTES;
  for (const { path, size } of files.toSorted((a, b) => b.mtimeMs - a.mtimeMs)) {
    if (size > room) continue;
    room -= size;
    kept.push(path);
  }
  return kept;
}

/** Puts the files back, and takes their records out. Under another HOME, their paths change too. */
export async function unpackToolResults(projects: string, file: ConversationFile): Promise<void> {
  let rest = await readFile(file.path);
  const start = Buffer.from(`{"type":"${RECORD_TYPE}"`);
  const moves = new Map<string, string>();
  while (rest.subarray(0, start.length).equals(start)) {
    const end = rest.indexOf('\n') + 1 || rest.length;
    const record = parseAs(recordSchema, rest.toString('utf8', 0, end));
    rest = rest.subarray(end);
    const place = placeSchema.safeParse(record?.path.split('/').slice(-4)).data;
    if (!record || !place) continue;
    const [project, , folder, name] = place;
    const path = join(projects, project, file.sessionId, folder, name);
    await mkdir(dirname(path), { recursive: true, mode: 0o700 });
    await writeFile(path, record.base64, 'base64');
    moves.set(dirname(record.path), dirname(path));
  }
  if (moves.size === 0) return;
  let text = rest.toString();
  for (const [from, to] of moves) text = text.replaceAll(inJson(from), () => inJson(to));
  await writeFile(file.path, text);
}

function inJson(text: string): string {
  return JSON.stringify(text).slice(1, -1);
}

import { createReadStream } from 'node:fs';
import { open, readdir } from 'node:fs/promises';
import { homedir } from 'node:os';
import type { Env } from '@debrief/shared/settings';
import type { Usage } from '@debrief/shared/task';
import { hasCode } from '@debrief/shared/util';
import { forEachLine, LineFramer, readLogFile } from '@debrief/transcript';
import type { z } from 'zod';
import type { ConversationFile } from './adapter.ts';

/** The home folder as the agent will see it. */
export function homeOf(env: Env): string {
  return env.HOME || homedir();
}

/** Turns "no such file" into `undefined`. */
export async function ifPresent<T>(reading: Promise<T>): Promise<T | undefined> {
  try {
    return await reading;
  } catch (error) {
    if (hasCode(error, 'ENOENT') || hasCode(error, 'ENOTDIR')) return undefined;
    throw error;
  }
}

export async function namesIn(folder: string): Promise<string[]> {
  return (await ifPresent(readdir(folder))) ?? [];
}

/** Reads JSON that an agent wrote. Anything of another shape is `undefined`. */
export function parseAs<T>(schema: z.ZodType<T>, json: string): T | undefined {
  try {
    return schema.parse(JSON.parse(json));
  } catch {
    return undefined;
  }
}

/** The records of a JSON Lines file that fit `schema`, from byte `from` on. */
export async function readRecords<T>(path: string, schema: z.ZodType<T>, from = 0): Promise<T[]> {
  const records: T[] = [];
  const framer = new LineFramer((block) =>
    forEachLine(block, (line) => {
      const record = parseAs(schema, line);
      if (record !== undefined) records.push(record);
    }),
  );
  const file = await ifPresent(open(path));
  for await (const bytes of file?.createReadStream({ start: from }) ?? []) framer.push(bytes);
  framer.end();
  return records;
}

/** The cost and tokens that a conversation file has recorded for its whole session. */
export async function totalsIn(file: ConversationFile | undefined): Promise<Usage | undefined> {
  const log = file && (await readLogFile(createReadStream(file.path)).catch(() => undefined));
  return log?.reading.running_totals.includes('tokens') ? log.reading.usage : undefined;
}

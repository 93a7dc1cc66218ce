import { readdir, readFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import type { Env } from '@debrief/shared/boot';
import { hasCode } from '@debrief/shared/errors';
import type { z } from 'zod';

const LF = 0x0a;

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
  // A long conversation may not fit in one string.
  const bytes = (await ifPresent(readFile(path))) ?? Buffer.alloc(0);
  const records: T[] = [];
  for (let start = from; start < bytes.length; ) {
    const found = bytes.indexOf(LF, start);
    const end = found < 0 ? bytes.length : found;
    const record = parseAs(schema, bytes.toString('utf8', start, end));
    if (record !== undefined) records.push(record);
    start = end + 1;
  }
  return records;
}

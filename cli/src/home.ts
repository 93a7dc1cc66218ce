// The files under DEBRIEF_HOME that only their owner may read, such as tokens and passwords.
import { randomBytes } from 'node:crypto';
import { mkdir, readFile, rename, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { hasCode } from '@debrief/shared/util';
import { z } from 'zod';

const localApiSchema = z.object({ url: z.string(), token: z.string() });
export type LocalApi = z.infer<typeof localApiSchema>;

export async function readIfPresent(path: string): Promise<string | undefined> {
  try {
    return await readFile(path, 'utf8');
  } catch (error) {
    if (hasCode(error, 'ENOENT')) return undefined;
    throw error;
  }
}

/** A crash leaves the whole file or none of it. */
export async function writePrivate(path: string, text: string): Promise<void> {
  const draft = `${path}.${process.pid}`;
  await mkdir(dirname(path), { recursive: true, mode: 0o700 });
  await writeFile(draft, text, { mode: 0o600, flush: true });
  await rename(draft, path);
}

export function newSecret(): string {
  return randomBytes(24).toString('hex');
}

/** The secret in this file, which is made on first use. */
export async function readOrCreateSecret(path: string): Promise<string> {
  const kept = (await readIfPresent(path))?.trim();
  if (kept) return kept;
  const secret = newSecret();
  await writePrivate(path, `${secret}\n`);
  return secret;
}

const localApiFile = (home: string): string => join(home, 'api.json');

/** Tells the other commands how to reach a running `up`. Returns the function that removes the file. */
export async function publishLocalApi(home: string, api: LocalApi): Promise<() => Promise<void>> {
  await writePrivate(localApiFile(home), JSON.stringify(api));
  return () => rm(localApiFile(home), { force: true });
}

export async function readLocalApi(home: string): Promise<LocalApi | undefined> {
  const text = await readIfPresent(localApiFile(home));
  return text === undefined ? undefined : localApiSchema.parse(JSON.parse(text));
}

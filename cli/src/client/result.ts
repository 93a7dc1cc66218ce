import { existsSync } from 'node:fs';
import { mkdir, writeFile } from 'node:fs/promises';
import { dirname, resolve, sep } from 'node:path';
import { ApiError, type Client, type Result } from '@debrief/shared/client';
import { UserError } from '@debrief/shared/util';
import { note, printJson } from '../terminal.ts';
import { openTask } from './ids.ts';
import { paragraphs, section } from './render.ts';

export async function result(
  prefix: string,
  options: { out?: string; json?: boolean },
): Promise<void> {
  const { client, task } = await openTask(prefix);
  const found = await client.getResult(task.id);
  if (options.out) await saveFiles(client, task.id, found, resolve(options.out));
  if (options.json) printJson(found);
  else console.log(describe(found) || 'The task has no result yet.');
}

function describe({ message, json, files }: Result): string {
  return paragraphs(
    section('Message', message),
    section('JSON', json === null ? undefined : JSON.stringify(json, null, 2)),
    section('Files', files.map(({ path, size }) => `${path} (${size} bytes)`).join('\n')),
  );
}

/** An agent chose the names, so they must not replace the user's own files, such as `.bashrc`. */
async function saveFiles(
  client: Client,
  id: string,
  { files }: Result,
  out: string,
): Promise<void> {
  await mkdir(out, { recursive: true });
  // The file system is asked, since on macOS `.SSH/authorized_keys` would land in `.ssh`.
  const taken = files.map(({ path }) => resolve(out, path.split('/')[0] ?? '')).find(existsSync);
  if (taken) throw new UserError(`${taken} already exists. Give --out a new folder.`);

  for (const { path } of files) {
    const target = resolve(out, path);
    if (!target.startsWith(out + sep)) throw new UserError(`${path} would lie outside ${out}.`);
    try {
      const reply = await client.getFile(id, path);
      await mkdir(dirname(target), { recursive: true });
      await writeFile(target, Buffer.from(await reply.arrayBuffer()), { flag: 'wx' });
    } catch (error) {
      if (!(error instanceof ApiError) || error.problem.code !== 'too_large') throw error;
      note(`${path} was not saved. ${error.message}`);
      process.exitCode = 1;
    }
  }
}

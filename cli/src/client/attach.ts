import { createReadStream } from 'node:fs';
import { basename } from 'node:path';
import { buffer } from 'node:stream/consumers';
import type { Client } from '@debrief/shared/client';
import { ATTACHMENT_BYTES, formatBytes } from '@debrief/shared/task';
import { messageOf, UserError } from '@debrief/shared/util';

/** Uploads the files that `--attach` names, and gives their ids. */
export async function uploadAll(client: Client, paths?: string[]): Promise<string[] | undefined> {
  if (!paths) return undefined;
  const ids: string[] = [];
  for (const path of paths) {
    try {
      // One byte past the limit is enough to refuse it, also if it is a pipe.
      const bytes = await buffer(createReadStream(path, { end: ATTACHMENT_BYTES }));
      if (bytes.length > ATTACHMENT_BYTES) {
        throw new Error(`it is over the limit of ${formatBytes(ATTACHMENT_BYTES)}`);
      }
      ids.push((await client.uploadFile(basename(path), bytes)).id);
    } catch (error) {
      throw new UserError(`Cannot attach ${path}: ${messageOf(error)}`);
    }
  }
  return ids;
}

import { pipeline } from 'node:stream/promises';
import { downloadFile } from '@debrief/shared/store';
import type { StoredFile } from '@debrief/shared/task';
import type { Response } from 'express';
import type { Call } from './endpoint.ts';
import { NO_SCRIPTS } from './headers.ts';

export const BINARY = 'application/octet-stream';

/** An agent may have written the file, so a browser must save it, and never show or run it. */
export function markAsDownload(res: Response, name: string): Response {
  return res.attachment(name).set(NO_SCRIPTS).type(BINARY);
}

export async function sendDownload(call: Call, name: string, file: StoredFile): Promise<void> {
  markAsDownload(call.res, name);
  await sendFile(call, file);
}

/** The length lets a client notice a file that was replaced while it was being sent. */
export async function sendFile({ api, res }: Call, file: StoredFile): Promise<void> {
  res.set('content-length', String(file.bytes));
  await pipeline(downloadFile(api.backend.store, file), res);
}

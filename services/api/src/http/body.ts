import { promisify } from 'node:util';
import { messageOf } from '@debrief/shared/util';
import { formatBytes, LIMITS } from '@debrief/shared/task';
import express, { type Request, type Response } from 'express';
import { invalid, ProblemError } from './problem.ts';

const readBytes = promisify(express.raw({ type: () => true, limit: LIMITS.body }));
const CHARSET = /;\s*charset="?([^";\s]*)/i;

/** A request without a body reads as an empty object. */
export async function readJson(req: Request, res: Response): Promise<unknown> {
  await readBytes(req, res).catch((error: unknown) => {
    throw unreadable(error);
  });
  const bytes: unknown = req.body;
  if (!Buffer.isBuffer(bytes) || bytes.length === 0) return {};
  if (!req.is(['json', '+json'])) {
    throw unsupported('Content-Type', 'must be application/json');
  }
  return parse(decode(bytes, CHARSET.exec(req.get('content-type') ?? '')?.[1] ?? 'utf-8'));
}

/** Not `express.raw`, which reads the whole of a request that is too large before it refuses it. */
export async function readUpload(req: Request, limit: number): Promise<Buffer> {
  if ((req.get('content-encoding') ?? 'identity') !== 'identity' || req.is('multipart')) {
    throw unsupported(
      'body',
      "must be the file's own bytes, as `curl --data-binary @FILE` sends them",
    );
  }
  const declared = Number(req.get('content-length') ?? 0);
  const chunks: Buffer[] = [];
  let size = 0;
  const arriving = declared > limit ? [] : req.iterator({ destroyOnReturn: false });
  try {
    for await (const chunk of arriving as AsyncIterable<Buffer>) {
      size += chunk.length;
      if (size > limit) break;
      chunks.push(chunk);
    }
  } catch (error) {
    throw unreadable(error);
  }
  if (Math.max(declared, size) <= limit) return Buffer.concat(chunks);
  // The rest is thrown away. Hanging up would give a client that is still sending a reset, and no reason.
  req.resume();
  const message = `is over the limit of ${formatBytes(limit)}. Send a smaller file`;
  throw invalid([{ field: 'body', message }], 'too_large');
}

/** Strictly, since a replacement character would change the instructions unseen. */
function decode(bytes: Buffer, charset: string): string {
  try {
    return new TextDecoder(charset, { fatal: true }).decode(bytes);
  } catch (error) {
    if (error instanceof RangeError) {
      throw unsupported('Content-Type', 'names an unknown charset. Send UTF-8');
    }
    throw malformed(`is not valid ${charset.toUpperCase()}`);
  }
}

function parse(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    // The whole message may quote the body, and with it a credential.
    const [place = ''] = / at position \d+/.exec(messageOf(error)) ?? [];
    throw malformed(`is not valid JSON${place}`);
  }
}

function unreadable(error: unknown): ProblemError {
  const status = error instanceof Error && 'status' in error ? error.status : undefined;
  if (status === 413) {
    const message = `is over the limit of ${formatBytes(LIMITS.body)}. Shorten it`;
    return invalid([{ field: 'body', message }], 'too_large');
  }
  if (status === 415) return unsupported('Content-Encoding', 'must be gzip, deflate or br');
  return malformed(`could not be read (${messageOf(error)})`);
}

function malformed(message: string): ProblemError {
  return invalid([{ field: 'body', message }], 'malformed_json');
}

function unsupported(field: string, message: string): ProblemError {
  return invalid([{ field, message }], 'unsupported_media_type');
}

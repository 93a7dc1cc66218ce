import { createWriteStream } from 'node:fs';
import type { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { messageOf } from '@debrief/shared/util';
import type { Captured, ShortCommand } from '../processes/place.ts';
import { type Started, waitForExit } from '../processes/supervise.ts';

/** As on the host, where execa has this limit. */
const MAX_BYTES = 100_000_000;

/** Runs a short command in a sandbox to its end, and gives its output as the host would. */
export async function collect(
  { stdin, appendTo, signal }: ShortCommand,
  start: () => Promise<Started>,
): Promise<Captured> {
  try {
    const child = await start();
    child.stdin.end(stdin);
    const [code, stdout, stderr] = await Promise.all([
      waitForExit(child, signal),
      appendTo
        ? pipeline(child.stdout, createWriteStream(appendTo, { flags: 'a' }), { signal })
        : readText(child.stdout, signal),
      readText(child.stderr, signal),
    ]);
    return { ok: code === 0, stdout: stdout ?? '', stderr };
  } catch (error) {
    return { ok: false, stdout: '', stderr: messageOf(error) };
  }
}

async function readText(stream: Readable, signal: AbortSignal): Promise<string> {
  const chunks: Buffer[] = [];
  let size = 0;
  const keep = async (source: AsyncIterable<Buffer>): Promise<void> => {
    for await (const chunk of source) {
      size += chunk.length;
      if (size > MAX_BYTES) throw new Error('The command printed more than 100 MB.');
      chunks.push(chunk);
    }
  };
  await pipeline(stream, keep, { signal });
  return Buffer.concat(chunks)
    .toString()
    .replace(/\r?\n$/, '');
}

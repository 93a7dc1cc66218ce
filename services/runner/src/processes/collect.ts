import { createWriteStream } from 'node:fs';
import { pipeline } from 'node:stream/promises';
import { messageOf } from '@debrief/shared/util';
import type { Captured, ShortCommand } from './place.ts';
import { type Started, waitForExit } from './supervise.ts';

const MAX_BYTES = 100_000_000;

/** Runs a short command to its end, on the host or in a sandbox, and collects its output. */
export async function collect(
  command: ShortCommand,
  start: () => Promise<Started>,
): Promise<Captured> {
  try {
    return await readToEnd(await start(), command);
  } catch (error) {
    return { ok: false, stdout: '', stderr: messageOf(error) };
  }
}

async function readToEnd(child: Started, command: ShortCommand): Promise<Captured> {
  const { stdin, appendTo, signal } = command;
  // A child of the command, such as ssh, may hold the pipes open after the command has been ended.
  const closePipes = (): void => {
    for (const pipe of [child.stdout, child.stderr]) pipe.destroy();
  };
  signal.addEventListener('abort', closePipes);
  child.stdin.on('error', () => {}).end(stdin);
  const exited = waitForExit(child, signal);
  try {
    const [code, stdout, stderr] = await Promise.all([
      exited,
      appendTo
        ? pipeline(child.stdout, createWriteStream(appendTo, { flags: 'a' }))
        : readText(child.stdout),
      readText(child.stderr),
    ]);
    return { ok: code === 0, stdout: stdout ?? '', stderr };
  } finally {
    signal.removeEventListener('abort', closePipes);
    await exited;
  }
}

async function readText(pipe: AsyncIterable<Buffer>): Promise<string> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of pipe) {
    size += chunk.length;
    if (size > MAX_BYTES) throw new Error('The command printed more than 100 MB.');
    chunks.push(chunk);
  }
  return Buffer.concat(chunks)
    .toString()
    .replace(/\r?\n$/, '');
}

// Prints a log or a patch of any size, in constant memory.
import { once } from 'node:events';
import { printable } from '../terminal.ts';

type Bytes = AsyncIterable<Uint8Array> | Iterable<Uint8Array>;

const LONGEST_HELD = 64 * 1024;

/** Byte for byte into a pipe or a file; as printable lines on a terminal. */
export async function printBytes(bytes: Bytes, decorate = (lines: string) => lines): Promise<void> {
  if (!process.stdout.isTTY) {
    for await (const chunk of bytes) await write(chunk);
    return;
  }
  let held = '';
  for await (const piece of decode(bytes)) {
    const text = held + piece;
    const end =
      text.length > LONGEST_HELD && !text.includes('\n') ? text.length : text.lastIndexOf('\n') + 1;
    held = text.slice(end);
    await write(decorate(printable(text.slice(0, end))));
  }
  if (held) await write(`${decorate(printable(held))}\n`);
}

/** One line of JSON: `fields`, and last the bytes as text under `name`. */
export async function printBytesAsJson(fields: object, name: string, bytes: Bytes): Promise<void> {
  const closing = '"}';
  await write(printable(JSON.stringify({ ...fields, [name]: '' })).slice(0, -closing.length));
  for await (const piece of decode(bytes))
    await write(printable(JSON.stringify(piece)).slice(1, -1));
  await write(`${closing}\n`);
}

export async function* decode(bytes: Bytes): AsyncGenerator<string> {
  const decoder = new TextDecoder('utf-8', { ignoreBOM: true });
  for await (const chunk of bytes) yield decoder.decode(chunk, { stream: true });
  yield decoder.decode();
}

async function write(data: string | Uint8Array): Promise<void> {
  if (!process.stdout.write(data)) await once(process.stdout, 'drain');
}

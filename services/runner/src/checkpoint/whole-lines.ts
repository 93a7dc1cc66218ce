import { copyFile, open } from 'node:fs/promises';

const WINDOW_BYTES = 64 * 1024;
const NEWLINE = 10;

/** Copies a conversation that a CLI may be writing to, less a last line that is not whole. */
export async function copyWholeLines(source: string, copy: string): Promise<number> {
  await copyFile(source, copy);
  const file = await open(copy, 'r+');
  try {
    const window = Buffer.alloc(WINDOW_BYTES);
    let end = (await file.stat()).size;
    while (end > 0) {
      const start = Math.max(0, end - WINDOW_BYTES);
      const { bytesRead } = await file.read(window, 0, end - start, start);
      const newline = window.subarray(0, bytesRead).lastIndexOf(NEWLINE);
      end = start + newline + 1;
      if (newline >= 0) break;
    }
    await file.truncate(end);
    return end;
  } finally {
    await file.close();
  }
}

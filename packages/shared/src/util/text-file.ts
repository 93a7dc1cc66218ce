export type Encoding = 'utf-8' | 'utf-16le' | 'utf-16be';

const SAMPLE_BYTES = 4096;

/** Reads a file's first bytes. Without a BOM, UTF-16 shows by the zero half of each ASCII character. */
export function encodingOf(bytes: Uint8Array): Encoding {
  if (bytes[0] === 0xff && bytes[1] === 0xfe) return 'utf-16le';
  if (bytes[0] === 0xfe && bytes[1] === 0xff) return 'utf-16be';

  const units = Math.floor(Math.min(bytes.length, SAMPLE_BYTES) / 2);
  let little = 0;
  let big = 0;
  for (let unit = 0; unit < units; unit++) {
    const first = bytes[2 * unit];
    const second = bytes[2 * unit + 1];
    if (first !== 0 && second === 0) little++;
    if (first === 0 && second !== 0) big++;
  }
  const prevails = (count: number, other: number): boolean =>
    count > units / 10 && count > other * 4;
  if (prevails(little, big)) return 'utf-16le';
  return prevails(big, little) ? 'utf-16be' : 'utf-8';
}

/** Decodes a file as editors and shells save it. The BOM is dropped, and line ends are kept. */
export function decodeText(bytes: Uint8Array): string {
  return new TextDecoder(encodingOf(bytes)).decode(bytes);
}

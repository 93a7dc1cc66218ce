// The one place where the bytes of a batch, of instructions or of a log become text.
import { UserError } from './errors.ts';

type Encoding = 'utf-8' | 'utf-16le' | 'utf-16be';

/** How many of a file's first bytes tell its encoding. */
export const SAMPLE_BYTES = 4096;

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

/** For a file that is read in pieces, given its first bytes. Bad bytes become U+FFFD. */
export function decoderFor(start: Uint8Array): InstanceType<typeof TextDecoder> {
  return new TextDecoder(encodingOf(start));
}

/**
 * For what a program wrote, which may be cut in the middle of a character. Bad bytes become U+FFFD.
 * The BOM is dropped, and line ends are kept.
 */
export function decodeText(bytes: Uint8Array): string {
  return decoderFor(bytes).decode(bytes);
}

/**
 * For what a person wrote. "café" saved as Latin-1 would reach the agent as "caf\uFFFD", so bad
 * bytes are refused. `name` says in the error which input it was.
 */
export function decodeTextStrictly(bytes: Uint8Array, name: string): string {
  const decoder = new TextDecoder(encodingOf(bytes), { fatal: true });
  try {
    return decoder.decode(bytes);
  } catch {
    throw new UserError(`${name} is neither UTF-8 nor UTF-16 text. Save it as UTF-8.`);
  }
}

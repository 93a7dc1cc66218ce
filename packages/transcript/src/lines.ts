import { LIMITS } from '@debrief/shared/task';

/** Enough of a line to tell what kind of record it holds. */
export const HEAD_BYTES = 512;

const LF = 0x0a;
const CR = 0x0d;
const SLICE_BYTES = 64 * 1024;
const decoder = new TextDecoder('utf-8', { ignoreBOM: true });

/**
 * Regroups bytes into blocks of whole lines, each ending in LF, so that no character is ever
 * split. Only LF ends a line: readline also breaks at U+2028, which is legal in a JSON string.
 */
export class LineFramer {
  /** How many lines were dropped for being over the limit. */
  skipped = 0;
  readonly #onBlock: (block: Uint8Array) => void;
  /** The start of a line that has not ended yet. Over the limit, it is only counted. */
  #held = new Uint8Array();
  #length = 0;

  constructor(onBlock: (block: Uint8Array) => void) {
    this.#onBlock = onBlock;
  }

  push(bytes: Uint8Array): void {
    // No line within one slice can be over the limit, so only held lines need measuring.
    for (let at = 0; at < bytes.length; at += SLICE_BYTES) {
      this.#pushSlice(bytes.subarray(at, at + SLICE_BYTES));
    }
  }

  end(): void {
    if (this.#length > 0) this.#pushSlice(Uint8Array.of(LF));
  }

  #pushSlice(slice: Uint8Array): void {
    const firstEnd = slice.indexOf(LF) + 1;
    const lastEnd = firstEnd && slice.lastIndexOf(LF) + 1;
    if (firstEnd > 0) {
      this.#hold(slice.subarray(0, firstEnd));
      this.#release();
    }
    if (lastEnd > firstEnd) this.#onBlock(slice.subarray(firstEnd, lastEnd));
    this.#hold(slice.subarray(lastEnd));
  }

  get #overLimit(): boolean {
    return this.#length > LIMITS.line + 1;
  }

  #hold(piece: Uint8Array): void {
    const offset = this.#length;
    this.#length += piece.length;
    if (this.#overLimit) return;
    if (this.#length > this.#held.length) {
      const larger = new Uint8Array(Math.min(this.#length * 2, LIMITS.line + 1));
      larger.set(this.#held);
      this.#held = larger;
    }
    this.#held.set(piece, offset);
  }

  #release(): void {
    if (this.#overLimit) this.skipped += 1;
    else this.#onBlock(this.#held.subarray(0, this.#length));
    this.#length = 0;
  }
}

export function decodeUtf8(bytes: Uint8Array): string {
  return decoder.decode(bytes);
}

/** For a block that may be too large to hold as one string. */
export function* decodeInPieces(block: Uint8Array): Generator<string> {
  let start = 0;
  while (start < block.length) {
    const end = characterStart(block, start + SLICE_BYTES);
    yield decodeUtf8(block.subarray(start, end));
    start = end;
  }
}

/** Where the UTF-8 character that holds this byte begins. */
export function characterStart(bytes: Uint8Array, at: number): number {
  const continues = (index: number): boolean => (bytes[index] ?? 0) >> 6 === 0b10;
  return [at, at - 1, at - 2, at - 3].find((index) => !continues(index)) ?? at;
}

/** Visits a block's lines, less their line ends. A long line that `skips` is not even decoded. */
export function forEachLine(
  block: Uint8Array,
  visit: (line: string) => void,
  skips?: (head: string, line: Uint8Array) => boolean,
): void {
  for (let start = 0, end = 0; start < block.length; start = end + 1) {
    end = block.indexOf(LF, start);
    const line = block.subarray(start, block[end - 1] === CR ? end - 1 : end);
    const isLong = line.length > 2 * HEAD_BYTES;
    if (isLong && skips?.(decodeUtf8(line.subarray(0, HEAD_BYTES)), line)) continue;
    visit(decodeUtf8(line));
  }
}

// Decoding and parsing a huge line whole takes ten times its size in memory. So the bulk of
// each long string stays in the line's bytes, and is decoded a piece at a time if the agent said it.
import { asString, parseJson } from './json.ts';
import { characterStart, decodeUtf8, HEAD_BYTES } from './lines.ts';

export const LONG_LINE_BYTES = 4 * 1024 * 1024;
/** More than a question or an error can keep, even if each character is escaped. */
const KEPT_BYTES = 512 * 1024;
const PIECE_BYTES = 32 * 1024;
const LONGEST_ESCAPE = String.raw`\u0000`.length;

const BRACE = 0x7b;
const QUOTE = 0x22;
const BACKSLASH = 0x5c;

export class LongStrings {
  /**
   * The placeholder for the part of a string that was cut. Random, so that no log can contain it.
   */
  readonly #mark = crypto.randomUUID();
  #rests: Uint8Array[] = [];

  /** The block, with its long JSON strings cut. They can be restored until the next call. */
  shorten(block: Uint8Array): Uint8Array {
    this.#rests = [];
    return cutLongStrings(
      block,
      (rest) => `${this.#mark}${this.#rests.push(rest) - 1}${this.#mark}`,
    );
  }

  /** A text from the shortened block, whole again, in pieces. */
  restore(text: string): Iterable<string> {
    return this.#rests.length === 0 ? [text] : this.#piecesOf(text);
  }

  *#piecesOf(text: string): Generator<string> {
    for (const [index, part] of text.split(this.#mark).entries()) {
      const rest = index % 2 === 1 ? this.#rests[Number(part)] : undefined;
      yield* rest ? unescaped(rest) : [part];
    }
  }
}

/**
 * In a huge JSON line, keeps the start of each long string and replaces the rest with a
 * placeholder.
 */
export function cutLongStrings(
  block: Uint8Array,
  placeholderFor: (rest: Uint8Array) => string,
): Uint8Array {
  if (block.length < LONG_LINE_BYTES) return block;
  const brace = block.subarray(0, HEAD_BYTES).indexOf(BRACE);
  if (brace < 0 || block[brace + 1] !== QUOTE) return block;

  const parts: Uint8Array[] = [];
  let done = 0;
  for (const [start, end] of longStringsIn(block, brace)) {
    const cut = start + wholeCharacters(block.subarray(start, end), KEPT_BYTES);
    parts.push(block.subarray(done, cut), Buffer.from(placeholderFor(block.subarray(cut, end))));
    done = end;
  }
  return done === 0 ? block : Buffer.concat([...parts, block.subarray(done)]);
}

function* longStringsIn(line: Uint8Array, from: number): Generator<[start: number, end: number]> {
  let start: number | undefined;
  for (let at = line.indexOf(QUOTE, from); at >= 0; at = line.indexOf(QUOTE, at + 1)) {
    if (start === undefined) {
      start = at + 1;
    } else if (!startsEscape(line, at - 1)) {
      if (at - start > KEPT_BYTES) yield [start, at];
      start = undefined;
    }
  }
}

function* unescaped(escaped: Uint8Array): Generator<string> {
  for (let rest = escaped; rest.length > 0; ) {
    const length = wholeCharacters(rest, PIECE_BYTES);
    yield asString(parseJson(`"${decodeUtf8(rest.subarray(0, length))}"`)) ?? '';
    rest = rest.subarray(length);
  }
}

/** How many bytes, up to `limit`, can be taken without splitting a character or an escape. */
function wholeCharacters(escaped: Uint8Array, limit: number): number {
  if (escaped.length <= limit) return escaped.length;
  for (let end = limit; end > limit - LONGEST_ESCAPE; end--) {
    if (startsEscape(escaped, end)) return end;
  }
  return characterStart(escaped, limit);
}

/** Whether the byte is a backslash that is not itself escaped. */
function startsEscape(bytes: Uint8Array, at: number): boolean {
  let run = 0;
  while (bytes[at - run] === BACKSLASH) run++;
  return run % 2 === 1;
}

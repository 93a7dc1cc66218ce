// Parsing is most of the cost of reading, and most lines of a long log cannot change its reading.
import type { Dialect, Entry } from './dialect.ts';
import type { ReadingBuilder } from './reading-builder.ts';
import { recordIn } from './json.ts';
import { forEachLine, HEAD_BYTES } from './lines.ts';
import { LASTING_WORDS } from './markers.ts';

const BEFORE_INNER_OBJECT = /(?:":|\},|\[) ?$/;

/**
 * Calls `take` with each line that can change the reading. Tool output is skipped, and of a stretch
 * of ordinary messages and calls only the last step is parsed.
 */
export function skim(
  block: Uint8Array,
  builder: ReadingBuilder,
  dialect: Dialect,
  take: (line: string) => void,
): void {
  const routine: string[] = [];
  const isBulk = (head: string): boolean => !builder.awaitsOutput && !!dialect.bulk?.test(head);
  const catchUp = (): void => {
    for (const entry of lastStep(routine.splice(0), dialect)) builder.add(entry);
  };
  const visit = (line: string): void => {
    const head = line.slice(0, HEAD_BYTES);
    const isWhole = looksWhole(line);
    if (isWhole && builder.canSkipRoutine && isRoutine(head, line, dialect)) {
      routine.push(line);
    } else if (!isWhole || !isBulk(head)) {
      if (routine.length > 0) catchUp();
      take(line);
    }
  };
  forEachLine(block, visit, (head, bytes) => isBulk(head) && looksWhole(asLatin1(bytes)));
  catchUp();
}

/**
 * False for a record that was cut short, whether its line ends there or the next record follows on
 * it. Such a line is left to the parser, which counts it. Parsing every line would halve the speed.
 */
function looksWhole(line: string): boolean {
  if (!line.endsWith('}') || line.includes('\0')) return false;
  const next = (after: number): number => line.indexOf('{"', after + 1);
  for (let at = next(next(-1)); at >= 0; at = next(at)) {
    if (!BEFORE_INNER_OBJECT.test(line.slice(Math.max(0, at - 3), at))) return false;
  }
  return true;
}

/** Far cheaper than decoding, and JSON's punctuation reads the same. */
function asLatin1({ buffer, byteOffset, length }: Uint8Array): string {
  return Buffer.from(buffer, byteOffset, length).toString('latin1');
}

function isRoutine(head: string, line: string, { routine }: Dialect): boolean {
  // Searching for each word in turn is three times as fast as one regular expression.
  const holds = (word: string): boolean => line.includes(word);
  return !!routine?.start.test(head) && !LASTING_WORDS.some(holds) && !routine.unless.some(holds);
}

/** Each routine step overwrites the one before, so only the last message and what follows counts. */
function lastStep(lines: string[], dialect: Dialect): Entry[] {
  const entries: Entry[] = [];
  let lastWords: Entry | undefined;
  for (const line of lines.reverse()) {
    const record = recordIn(line);
    const entry = record && dialect.decode(record);
    if (!entry || entry.nested) continue;
    entries.push(entry);
    if (lastWords && precedesMessage(entry, lastWords.message_id)) break;
    if (hasText(entry)) lastWords ??= entry;
  }
  return entries.reverse();
}

function precedesMessage(entry: Entry, messageId: string | undefined): boolean {
  if (entry.events.some((event) => event.type === 'tool_call')) return true;
  return hasText(entry) && (messageId === undefined || entry.message_id !== messageId);
}

function hasText({ events }: Entry): boolean {
  return events.some((event) => event.type === 'text' && event.text.trim() !== '');
}

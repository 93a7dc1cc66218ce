// Parsing is most of the cost of reading, and most lines of a long log cannot change its reading.
import type { Dialect, Entry } from './dialect.ts';
import type { ReadingBuilder } from './reading-builder.ts';
import { recordIn } from './json.ts';
import { forEachLine, HEAD_BYTES } from './lines.ts';
import { LASTING_WORDS } from './markers.ts';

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
    if (builder.canSkipRoutine && isRoutine(head, line, dialect)) {
      routine.push(line);
    } else if (!isBulk(head)) {
      if (routine.length > 0) catchUp();
      take(line);
    }
  };
  forEachLine(block, visit, isBulk);
  catchUp();
}

function isRoutine(head: string, line: string, { routine }: Dialect): boolean {
  // Searching for each word in turn is three times as fast as one regular expression.
  const holds = (word: string): boolean => line.includes(word);
  // A line that was cut short is left to the parser, which counts it.
  if (!line.endsWith('}')) return false;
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

import { UserError } from '@debrief/shared/util';
import { formatBytes, LIMITS } from '@debrief/shared/task';
import type { Dialect } from '../dialect.ts';
import type { Reading } from '../reading.ts';
import { ReadingBuilder } from '../reading-builder.ts';
import { DIALECTS, END_OF_TEXT, plainText } from '../formats.ts';
import type { Fields } from '../json.ts';
import { decodeUtf8, forEachLine, LineFramer } from '../lines.ts';
import { skim } from '../skim.ts';
import { RecordFinder } from './records.ts';
import { unstamp } from './stamps.ts';
import { toUtf8 } from './utf8.ts';

/** Prose may quote this many records without being a log. */
const QUOTED_RECORDS = 2;

export interface LogFile {
  format: string;
  reading: Reading;
}

/** Reads a log of any known format, as people save them. Throws a `UserError` if it is none. */
export async function readLogFile(
  chunks: AsyncIterable<Uint8Array> | Iterable<Uint8Array>,
): Promise<LogFile> {
  const detector = new FormatDetector();
  const framer = new LineFramer((block) => detector.take(block));
  for await (const chunk of toUtf8(chunks)) framer.push(chunk);
  framer.end();

  const file = detector.choose();
  if (file) return file;
  if (framer.skipped === 0) throw new UserError('The file is empty.');
  throw new UserError(
    `The file holds only lines over the limit of ${formatBytes(LIMITS.line)}. ` +
      "If it is one JSON array, split it with `jq -c '.[]'`.",
  );
}

/**
 * Reads the file both as JSON records and as plain text, until enough records show that it is a
 * log.
 */
class FormatDetector {
  readonly #log = new ReadingBuilder();
  readonly #prose = new ReadingBuilder();
  readonly #finder = new RecordFinder((record) => this.#takeRecord(record));
  #dialect: Dialect | undefined;
  #records = 0;
  #proseChars = 0;

  take(whole: Uint8Array): void {
    // A record that spans lines is decoded later, when its strings could no longer be restored.
    const block = this.#finder.isMidRecord ? whole : this.#log.longStrings.shorten(whole);
    const find = (line: string): void => this.#finder.take(line);
    if (this.#dialect && this.#records > QUOTED_RECORDS) {
      if (this.#finder.isOnePerLine) skim(block, this.#log, this.#dialect, find);
      else forEachLine(block, find);
      return;
    }
    const text = unstamp(decodeUtf8(block));
    this.#proseChars += text.length;
    this.#prose.add(plainText(text));
    if (this.#finder.wants(text)) forEachLine(block, find);
  }

  /** Undefined if there was nothing to read. */
  choose(): LogFile | undefined {
    this.#prose.add(END_OF_TEXT);
    const prose = this.#prose.read();
    const log = this.#log.read();
    const hasSummaryOrOutcome = Boolean(prose.summary ?? prose.declared);
    const hasOwnEnding =
      log.summary !== undefined || ['failed', 'question'].includes(log.ending.outcome);
    const onlyQuoted = this.#records <= QUOTED_RECORDS && hasSummaryOrOutcome && !hasOwnEnding;
    if (this.#dialect && !onlyQuoted) return { format: this.#nameOf(this.#dialect), reading: log };

    if (!hasSummaryOrOutcome && this.#finder.jsonChars > this.#proseChars / 3) {
      throw new UserError(
        'The file holds JSON, but no whole record of a Claude Code, Codex or Gemini CLI log.',
      );
    }
    return hasSummaryOrOutcome || prose.last_message
      ? { format: 'text', reading: prose }
      : undefined;
  }

  #takeRecord(record: Fields): void {
    this.#dialect ??= DIALECTS.find((dialect) => dialect.recognises(record));
    if (!this.#dialect) return;
    const entry = this.#dialect.decode(record);
    if (entry.events.length > 0) this.#records += 1;
    this.#log.add(entry);
  }

  #nameOf({ name, aliases }: Dialect): string {
    if (!aliases) return name;
    if (this.#finder.inArray) return aliases.array;
    return this.#records === 1 && this.#log.settled ? aliases.object : name;
  }
}

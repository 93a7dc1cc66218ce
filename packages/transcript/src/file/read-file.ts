import { UserError } from '@debrief/shared/util';
import { formatBytes, LIMITS } from '@debrief/shared/task';
import type { Dialect } from '../dialect.ts';
import type { Reading } from '../reading.ts';
import { ReadingBuilder } from '../reading-builder.ts';
import { DIALECTS } from '../formats.ts';
import type { Fields } from '../json.ts';
import { forEachLine, LineFramer } from '../lines.ts';
import { PlainText } from '../plain-text.ts';
import { skim } from '../skim.ts';
import { refuseBinary, Utf8Stream } from '../utf8.ts';
import { RecordFinder } from './records.ts';

/** Prose may quote this many records without being a log. */
const QUOTED_RECORDS = 2;
/**
 * Up to here every line is parsed, which finds any broken record. The rest is skimmed, which finds
 * only records that were cut short.
 */
const CHECKED_BYTES = 4 * 1024 * 1024;

export interface LogFile {
  format: string;
  reading: Reading;
  /** What was left unread. */
  warnings?: string[];
}

/** Reads a log of any known format, as people save them. Throws a `UserError` if it is none. */
export async function readLogFile(
  chunks: AsyncIterable<Uint8Array> | Iterable<Uint8Array>,
): Promise<LogFile> {
  const detector = new FormatDetector();
  const framer = new LineFramer((block) => detector.take(block));
  const utf8 = new Utf8Stream((bytes) => framer.push(bytes), refuseBinary);
  for await (const chunk of chunks) utf8.push(chunk);
  utf8.flush();
  framer.end();

  const file = detector.choose();
  if (file) {
    const warnings = [
      ...skippedWarning(file.format === 'text' ? 0 : detector.broken, 'broken JSON record'),
      ...skippedWarning(framer.skipped, 'line', ` of over ${formatBytes(LIMITS.line)}`),
    ];
    return warnings.length > 0 ? { ...file, warnings } : file;
  }
  if (framer.skipped === 0) throw new UserError('The file is empty.');
  throw new UserError(
    `The file holds only lines over the limit of ${formatBytes(LIMITS.line)}. ` +
      "If it is one JSON array, split it with `jq -c '.[]'`.",
  );
}

function skippedWarning(count: number, noun: string, which = ''): string[] {
  if (count === 0) return [];
  const what = `${count} ${noun}${count === 1 ? '' : 's'}${which}`;
  return [`Skipped ${what}, so the result may lack a part of the log.`];
}

/**
 * Reads the file both as JSON records and as plain text, until enough records show that it is a
 * log.
 */
class FormatDetector {
  readonly #log = new ReadingBuilder();
  readonly #prose = new PlainText();
  readonly #finder = new RecordFinder((record) => this.#takeRecord(record));
  #dialect: Dialect | undefined;
  #records = 0;
  #bytes = 0;

  get broken(): number {
    return this.#finder.broken;
  }

  take(whole: Uint8Array): void {
    this.#bytes += whole.length;
    // A record that spans lines is decoded later, when its strings could no longer be restored.
    const block = this.#finder.isMidRecord ? whole : this.#log.longStrings.shorten(whole);
    const find = (line: string): void => this.#finder.take(line);
    if (this.#dialect && this.#records > QUOTED_RECORDS) {
      const skims = this.#finder.isOnePerLine && this.#bytes > CHECKED_BYTES;
      if (skims) skim(block, this.#log, this.#dialect, find);
      else forEachLine(block, find);
      return;
    }
    let wanted = false;
    this.#prose.add(block, (text) => {
      wanted ||= this.#finder.wants(text);
    });
    if (wanted) forEachLine(block, find);
  }

  /** Undefined if there was nothing to read. */
  choose(): LogFile | undefined {
    this.#finder.end();
    const prose = this.#prose.read();
    const log = this.#log.read();
    const hasSummaryOrOutcome = Boolean(
      prose.summary ?? (prose.declared && !this.#finder.holdsOutcome),
    );
    const hasOwnEnding =
      log.summary !== undefined || ['failed', 'question'].includes(log.ending.outcome);
    const onlyQuoted = this.#records <= QUOTED_RECORDS && hasSummaryOrOutcome && !hasOwnEnding;
    if (this.#dialect && !onlyQuoted) return { format: this.#nameOf(this.#dialect), reading: log };

    if (!hasSummaryOrOutcome && this.#finder.jsonChars > this.#prose.length / 3) {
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

import type { Format } from '@debrief/shared/fleet';
import type { Dialect } from './dialect.ts';
import type { Reading } from './reading.ts';
import { ReadingBuilder } from './reading-builder.ts';
import { STDOUT_DIALECTS } from './formats.ts';
import { recordIn } from './json.ts';
import { LineFramer } from './lines.ts';
import { PlainText } from './plain-text.ts';
import { skim } from './skim.ts';
import { Utf8Stream } from './utf8.ts';

/** Reads an agent's stdout in bounded memory. Where the bytes are split makes no difference. */
export interface Reader {
  push(bytes: Uint8Array): void;
  finish(): Reading;
  readonly sessionId: string | undefined;
  /** The agent gave its result, has not started again, and has no background task left. */
  readonly settled: boolean;
}

/** `messageChars` keeps more of the last message than a verdict needs. */
export function createReader(
  format: Format,
  { messageChars }: { messageChars?: number } = {},
): Reader {
  return format === 'text'
    ? textReader(messageChars)
    : recordReader(STDOUT_DIALECTS[format], messageChars);
}

function textReader(messageChars?: number): Reader {
  const text = new PlainText(messageChars);
  const framer = new LineFramer((block) => text.add(block));
  const utf8 = new Utf8Stream((bytes) => framer.push(bytes));
  return {
    push: (bytes) => utf8.push(bytes),
    finish() {
      utf8.flush();
      framer.end();
      return text.read();
    },
    sessionId: undefined,
    settled: false,
  };
}

function recordReader(dialect: Dialect, messageChars?: number): Reader {
  const builder = new ReadingBuilder(messageChars);
  const framer = new LineFramer((block) =>
    addRecords(builder, builder.longStrings.shorten(block), dialect),
  );
  return {
    push: (bytes) => framer.push(bytes),
    finish() {
      framer.end();
      return builder.read();
    },
    get sessionId() {
      return builder.sessionId;
    },
    get settled() {
      return builder.settled;
    },
  };
}

function addRecords(builder: ReadingBuilder, block: Uint8Array, dialect: Dialect): void {
  skim(block, builder, dialect, (line) => {
    const record = recordIn(line);
    if (record) builder.add(dialect.decode(record));
  });
}

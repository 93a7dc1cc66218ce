import type { Format } from '@debrief/shared/fleet';
import type { Dialect } from './dialect.ts';
import type { Reading } from './reading.ts';
import { ReadingBuilder } from './reading-builder.ts';
import { END_OF_TEXT, plainText, STDOUT_DIALECTS } from './formats.ts';
import { recordIn } from './json.ts';
import { decodeInPieces, LineFramer } from './lines.ts';
import { skim } from './skim.ts';

/** Reads an agent's stdout in bounded memory. Where the bytes are split makes no difference. */
export interface Reader {
  push(bytes: Uint8Array): void;
  finish(): Reading;
  readonly sessionId: string | undefined;
  /** The agent gave its result, has not started again, and has no background task left. */
  readonly settled: boolean;
}

export function createReader(format: Format): Reader {
  const builder = new ReadingBuilder();
  const framer = new LineFramer((block) => {
    if (format === 'text') addText(builder, block);
    else addRecords(builder, builder.longStrings.shorten(block), STDOUT_DIALECTS[format]);
  });
  return {
    push: (bytes) => framer.push(bytes),
    finish() {
      framer.end();
      if (format === 'text') builder.add(END_OF_TEXT);
      return builder.read();
    },
    get sessionId() {
      return builder.sessionId;
    },
    get settled() {
      return format !== 'text' && builder.settled;
    },
  };
}

function addText(builder: ReadingBuilder, block: Uint8Array): void {
  for (const text of decodeInPieces(block)) builder.add(plainText(text));
}

function addRecords(builder: ReadingBuilder, block: Uint8Array, dialect: Dialect): void {
  skim(block, builder, dialect, (line) => {
    const record = recordIn(line);
    if (record) builder.add(dialect.decode(record));
  });
}

import type { Format } from '@debrief/shared/task';
import type { Dialect } from './dialect.ts';
import type { Reading } from './events.ts';
import { Fold } from './fold.ts';
import { STDOUT_DIALECTS } from './formats.ts';
import { END_OF_TEXT, plainText } from './formats/text.ts';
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
  const fold = new Fold();
  const framer = new LineFramer((block) => {
    if (format === 'text') foldText(fold, block);
    else foldRecords(fold, fold.longStrings.shorten(block), STDOUT_DIALECTS[format]);
  });
  return {
    push: (bytes) => framer.push(bytes),
    finish() {
      framer.end();
      if (format === 'text') fold.add(END_OF_TEXT);
      return fold.read();
    },
    get sessionId() {
      return fold.sessionId;
    },
    get settled() {
      return format !== 'text' && fold.settled;
    },
  };
}

function foldText(fold: Fold, block: Uint8Array): void {
  for (const text of decodeInPieces(block)) fold.add(plainText(text));
}

function foldRecords(fold: Fold, block: Uint8Array, dialect: Dialect): void {
  skim(block, fold, dialect, (line) => {
    const record = recordIn(line);
    if (record) fold.add(dialect.decode(record));
  });
}

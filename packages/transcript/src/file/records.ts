import { LIMITS } from '@debrief/shared/task';
import { type Fields, isFields, parseJson, recordIn } from '../json.ts';
import { unstampRecord } from '../stamps.ts';

const STARTS_AS_JSON = /^\s*(?:\{|\[\s*(?:[{"\]]|$))/;
/** Finds in text of any length a line where a record or an array may start. */
const MAY_START_JSON = /\{ {0,16}"|(?:[[{]|\[\]) {0,16}$/m;
const OPENS_RECORD = /^[[\]},\s]*\{$/;
const RECORD_START = /^\{\s*"/;

/** Finds a file's JSON objects, be they one to a line, many on a line, or spread over lines. */
export class RecordFinder {
  /** How much of the file looks like JSON, in characters. */
  jsonChars = 0;
  /** The first record is an element of an array. */
  inArray = false;
  /** No record so far has shared a line, or taken several. */
  isOnePerLine = true;
  /** How many records were cut short, or are not valid JSON. */
  broken = 0;
  /** JSON holds the word, so an `Outcome:` that was found in the file's text may be a record's. */
  holdsOutcome = false;
  readonly #onRecord: (record: Fields) => void;
  #found = false;
  /** The part of a record that earlier lines held. */
  #pending = '';
  #depth = 0;

  constructor(onRecord: (record: Fields) => void) {
    this.#onRecord = onRecord;
  }

  get isMidRecord(): boolean {
    return this.#depth > 0;
  }

  /** False for lines, already unstamped, that `take` would make nothing of. */
  wants(lines: string): boolean {
    return this.isMidRecord || MAY_START_JSON.test(lines);
  }

  take(raw: string): void {
    // A whole record at the start of a line also discards an earlier one that was cut short.
    const whole = raw.startsWith('{"') ? recordIn(raw) : undefined;
    if (!whole) return this.#takeIrregular(unstampRecord(raw));
    this.#countJson(raw);
    this.#emit(whole);
  }

  end(): void {
    this.#reset();
  }

  #countJson(line: string): void {
    this.jsonChars += line.length;
    this.holdsOutcome ||= /outcome/i.test(line);
  }

  #takeIrregular(line: string): void {
    if (!this.wants(line)) return;
    const continues = this.isMidRecord;
    const isJson = continues || STARTS_AS_JSON.test(line);
    if (isJson) this.#countJson(line);
    if (isJson && !this.#found && !continues) this.inArray ||= line.trimStart().startsWith('[');

    const whole = continues && !line.startsWith('{"') ? undefined : recordIn(line);
    if (whole) return this.#emit(whole);
    const before = this.broken;
    if (isJson || line.includes('{"')) this.#scan(line);
    const spreads = continues || OPENS_RECORD.test(line);
    if (!spreads || this.#pending.length > LIMITS.line) this.#reset();
    // A record whose start is lost, as after `tail -c`, still shows by the objects inside it.
    if (!isJson && this.broken === before && line.endsWith('}')) this.broken += 1;
  }

  /** Follows the braces. A JSON string cannot span lines, so each line starts outside of one. */
  #scan(line: string): void {
    let start = 0;
    let quoted = false;
    for (let at = 0; at < line.length; at++) {
      const char = line[at];
      if (quoted) {
        if (char === '\\') at++;
        else quoted = char !== '"';
      } else if (char === '{') {
        if (this.#depth++ === 0) start = at;
      } else if (this.#depth > 0) {
        quoted = char === '"';
        if (char === '}' && --this.#depth === 0) this.#close(line.slice(start, at + 1));
      }
    }
    if (this.#depth > 0) this.#pending += line.slice(start);
  }

  #close(rest: string): void {
    const text = this.#pending + rest;
    const value = parseJson(text);
    this.#pending = '';
    if (!isFields(value)) return this.#drop(text);
    this.isOnePerLine = false;
    this.#emit(value);
  }

  #emit(record: Fields): void {
    this.#reset();
    this.#found = true;
    this.#onRecord(record);
  }

  #drop(text: string): void {
    if (RECORD_START.test(text)) this.broken += 1;
  }

  #reset(): void {
    this.#drop(this.#pending);
    this.#pending = '';
    this.#depth = 0;
  }
}

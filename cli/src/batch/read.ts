// Reads a batch file, however it was saved, into entries that have not been checked yet.
import { readFile } from 'node:fs/promises';
import { buffer } from 'node:stream/consumers';
import { decodeTextStrictly, messageOf, UserError } from '@debrief/shared/util';
import {
  type Document,
  isMap,
  isNode,
  isPair,
  isScalar,
  isSeq,
  LineCounter,
  type Node,
  parseAllDocuments,
  visit,
  type YAMLError,
} from 'yaml';

const COMMENT_LINE = /^\s*(#|\/\/)/;
/** The safeguards that are on by being there, and how each is written with no settings. */
const SWITCHES = new Map<unknown, string>([
  ['sandbox', 'true'],
  ['review', '{}'],
]);
/** Text copied from a web page has no-break spaces, which YAML takes for letters. */
const NO_BREAK_SPACE = /^[ -]*(?:\w+:?)?\u00a0/;

export interface RawEntry {
  line: number;
  value: unknown;
  /** Of a field, or of the nearest one around it that is there. */
  lineOf: (path: PropertyKey[]) => number;
}

export function readInput(file: string): Promise<Buffer> {
  return file === '-' ? buffer(process.stdin) : readFile(file);
}

export async function readBatch(file: string): Promise<RawEntry[]> {
  try {
    const entries = parseBatch(await readInput(file));
    if (entries.length === 0) throw new UserError('it holds no tasks.');
    return entries;
  } catch (error) {
    throw new UserError(`Cannot read ${file}: ${messageOf(error)}`);
  }
}

/** The text tells the format, since names are often wrong and stdin has none. */
export function parseBatch(bytes: Uint8Array): RawEntry[] {
  // Files that were joined keep a BOM each, and DOS tools end a file with Ctrl-Z.
  const text = decodeTextStrictly(bytes, 'it')
    .replace(/^\ufeff/gm, '')
    .replace(/\cZ\s*$/, '');
  const lines = withoutFence(text.split(/\r\n?|\n/));
  const code = lines.map((line) => (COMMENT_LINE.test(line) ? '' : line.trim()));
  const [first = '', second] = code.filter(Boolean);

  if (!/^[[{]/.test(first)) return parseYaml(lines.join('\n'));
  const isJsonLines = /^\{.*\},?$/.test(first) && second !== undefined && second !== '---';
  if (isJsonLines) return parseJsonLines(code);
  // JSON is YAML too, and that parser knows line numbers and forgives a trailing comma.
  return parseYaml(code.join('\n'), 'json');
}

/** Text copied from a chat or a README often brings its code fence along. */
function withoutFence(lines: string[]): string[] {
  const ends = [lines.findIndex(hasText), lines.findLastIndex(hasText)];
  const fenced = ends.every((index) => lines[index]?.startsWith('```'));
  return fenced ? lines.map((line, index) => (ends.includes(index) ? '' : line)) : lines;
}

function hasText(line: string): boolean {
  return line.trim() !== '';
}

function parseJsonLines(lines: string[]): RawEntry[] {
  return lines.flatMap((text, index) => {
    const line = index + 1;
    try {
      return text
        ? [
            {
              line,
              lineOf: () => line,
              value: JSON.parse(text.replace(/,$/, ''), dropNull) as unknown,
            },
          ]
        : [];
    } catch (error) {
      throw new UserError(`line ${line} is not JSON: ${messageOf(error)}`);
    }
  });
}

/** Each document is a task, a list of tasks, or a map with such a list under `tasks`. */
function parseYaml(text: string, schema: 'core' | 'json' = 'core'): RawEntry[] {
  const lineCounter = new LineCounter();
  const lineAt = (node: Node): number => lineCounter.linePos(node.range?.[0] ?? 0).line;
  return parseAllDocuments(text, { lineCounter, merge: true, schema }).flatMap((document) => {
    const [fault] = [...document.errors, ...document.warnings];
    if (fault) throw new UserError(explainSpaces(text) + explainFault(fault));
    refuseCutText(document, lineCounter);
    refuseBareSwitches(document, lineCounter);
    keepSpelling(document);
    const { contents } = document;
    const list = isMap(contents) && contents.items.length === 1 ? contents.get('tasks') : contents;
    return (isSeq(list) ? list.items : [contents])
      .filter((node) => isNode(node))
      .map((node) => ({
        line: lineAt(node),
        lineOf: (path: PropertyKey[]) => lineAt(locate(node, path)),
        value: node.toJS(document, { reviver: dropNull, maxAliasCount: 100_000 }) as unknown,
      }))
      .filter(({ value }) => value !== undefined);
  });
}

/** Cron lines often start with a character that YAML reserves, as `* * * * *` and `@daily` do. */
function explainFault({ code, message }: YAMLError): string {
  const needsQuotes = code === 'BAD_SCALAR_START' || /^.*\balias\b/i.test(message);
  return message.trimEnd() + (needsQuotes ? '\nPut the text in quotes.' : '');
}

function explainSpaces(text: string): string {
  const line = text.split('\n').findIndex((each) => NO_BREAK_SPACE.test(each)) + 1;
  return line > 0 ? `line ${line} has a no-break space. Type an ordinary one there.\n` : '';
}

/** A field's key, since its value may begin on a later line. */
function locate(node: Node, [step, ...rest]: PropertyKey[], found: Node = node): Node {
  if (step === undefined) return found;
  const pair = isMap(node) ? node.items.find(({ key }) => String(key) === step) : undefined;
  const inner = isSeq(node) ? node.items[Number(step)] : pair?.value;
  const marker = pair?.key ?? inner;
  if (!isNode(marker)) return found;
  return isNode(inner) ? locate(inner, rest, marker) : marker;
}

/** In `instructions: Fix issue #12`, YAML takes the number for a comment, and `*.example.org` for a reference. */
function refuseCutText(document: Document, lineCounter: LineCounter): void {
  visit(document, {
    Alias(_, alias) {
      if (alias.resolve(document)) return;
      const { line } = lineCounter.linePos(alias.range?.[0] ?? 0);
      throw new UserError(
        `on line ${line}, YAML reads "*${alias.source}" as a reference. Put the text in quotes.`,
      );
    },
    Scalar(_, { type, comment, range }) {
      if (type !== 'PLAIN' || !comment || !/^\d/.test(comment)) return;
      const { line } = lineCounter.linePos(range?.[0] ?? 0);
      throw new UserError(
        `on line ${line}, YAML would drop "#${comment}" as a comment. Put the text in quotes.`,
      );
    },
  });
}

/** With the lines under it deleted, `sandbox:` looks as if it were on, but YAML reads it as nothing. */
function refuseBareSwitches(document: Document, lineCounter: LineCounter): void {
  visit(document, {
    Pair(_, { key, value }) {
      if (!isScalar(key) || !isScalar(value) || value.value !== null || value.source) return;
      const on = SWITCHES.get(key.value);
      if (!on) return;
      const { line } = lineCounter.linePos(key.range?.[0] ?? 0);
      throw new UserError(
        `on line ${line}, ${String(key)} has no value. Write \`${String(key)}: ${on}\`, or remove the line.`,
      );
    },
  });
}

/**
 * YAML reads `ticket: 007` as 7, and `ref: 2.0` as 2. They are kept as text, which `asMeant` turns
 * back into a number where one is wanted. In a `result_schema`, a number is always meant.
 */
function keepSpelling(document: Document): void {
  visit(document, (_, node) => {
    if (isPair(node) && String(node.key) === 'result_schema') return visit.SKIP;
    const respelt =
      isScalar(node) && typeof node.value === 'number' && `${node.value}` !== node.source;
    if (respelt) node.value = node.source;
    return undefined;
  });
}

/** Exporters write null for a field that has no value. */
function dropNull(_: unknown, value: unknown): unknown {
  return value ?? undefined;
}

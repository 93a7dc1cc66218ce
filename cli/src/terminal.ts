// Everything that the command line prints passes through here, since much of it is agents' text.
import { styleText } from 'node:util';

// oxlint-disable-next-line no-control-regex -- the escape character is what it looks for
const COLOUR_CODE = /\u001b\[[\d;]*m/g;
const UNSAFE = /(?![\n\t])[\p{Cc}\p{Bidi_Control}]/gu;

export type Style = Parameters<typeof styleText>[0];

/**
 * Drops colour codes and spells out every other control, so that nothing is obeyed or hidden.
 * The spelling is JSON's, so serialized JSON keeps its value.
 */
export function printable(text: string): string {
  return text
    .replaceAll('\r\n', '\n')
    .replace(COLOUR_CODE, '')
    .replace(UNSAFE, (control) => `\\u${control.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

/** Colours printable text, on a terminal only. */
export function paint(
  style: Style,
  text: string,
  stream: NodeJS.WriteStream = process.stdout,
): string {
  const colourful = stream.isTTY && stream.hasColors();
  return colourful ? styleText(style, text, { validateStream: false }) : text;
}

export function printJson(value: unknown): void {
  console.log(printable(JSON.stringify(value)));
}

/** Progress, warnings and errors go to stderr, which leaves stdout to the result. */
export function note(text: string): void {
  console.error(printable(text));
}

/** Printable text on one line, for a title or a table's cell. */
export function oneLine(text: string, width = Number.POSITIVE_INFINITY): string {
  const line = printable(text).replace(/\s+/g, ' ').trim();
  return line.length <= width
    ? line
    : `${line.slice(0, width - 1).replace(/\p{Surrogate}$/u, '')}…`;
}

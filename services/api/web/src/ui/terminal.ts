// What a program printed, as a terminal would have shown it.

/** Colours and cursor moves, titles and links, and the two- and three-character codes. */
// oxlint-disable-next-line no-control-regex
const CODES = /\u001b(?:\[[0-?]*[ -/]*[@-~]|\][^\u0007\u001b\n]*\u0007?|[ -/]*[0-~])|[\u0007\b]/g;
const FAILURE = /\b(?:fail(?:s|ed|ure|ing)?|not ok|panic(?:ked)?|fatal)\b|error\b|[✗✕✘●]/i;
/** Lines that use those words to report success, such as "✓ throws an error" and "0 failed". */
const SUCCESS = /^\s*(?:[✓✔√]|ok\b|pass(?:ed)?\b)|\b(?:0|no) (?:fail|error)|\bfail 0\b/i;

export function cleanOutput(text: string): string {
  return text
    .replace(CODES, '')
    .split('\n')
    .map((line) => line.split('\r').findLast(Boolean) ?? '') // A progress bar redraws its line.
    .join('\n');
}

/** The index of the first line that speaks of a failure, or else of the last that has any text. */
export function findFailure(lines: string[]): number {
  const first = lines.findIndex((line) => FAILURE.test(line) && !SUCCESS.test(line));
  return first >= 0 ? first : lines.findLastIndex((line) => line.trim());
}

export function failingLine(output: string): string | undefined {
  const lines = cleanOutput(output).split('\n');
  return lines[findFailure(lines)]?.trim();
}

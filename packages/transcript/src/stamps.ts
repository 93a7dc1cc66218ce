const DATE_TIME = String.raw`\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:[.,]\d{1,9})?(?:Z|[+-]\d\d:?\d\d)?`;
const CLOCK = String.raw`(?:[A-Z][a-z]{2} [ \d]\d )?\d\d:\d\d:\d\d(?:\.\d{1,9})?`;
const TIME = `(?:${DATE_TIME}|${CLOCK})`;
/** `gh run view --log` names the job and the step first. */
const JOB_AND_STEP = String.raw`(?:[^\t\n]{1,100}\t[^\t\n]{1,100}\t)?`;
/** GitLab follows the time with the number and the kind of a stream. */
const STREAM = String.raw`(?<=Z) [\da-f]{2}[OE][ +]`;
/** `docker compose logs` names the container first. */
const CONTAINER = /^[\w.-]{1,100}[-_]\d{1,4} {1,100}\| /;

const STAMP = new RegExp(
  String.raw`(?<![^\n])${JOB_AND_STEP}(?:${TIME}|\[${TIME}\])(?:${STREAM}|[ \t]|(?=\n|$))`,
  'g',
);
/** Colours and cursor moves, a window's title or a link, and the reset that `tput sgr0` prints. */
const TERMINAL_CODE =
  // oxlint-disable-next-line no-control-regex -- the escape character is what it looks for
  /(?:\u001b\[|\u009b)[0-?]{0,64} ?[@-~]|\u001b(?:\][^\u0007\u001b\n]{0,512}(?:\u0007|\u001b\\)|\(B)|\uFEFF/g;

/** Takes off what CI systems and terminals add to lines: timestamps, colours, BOMs and carriage returns. */
export function unstamp(lines: string): string {
  const plain = lines.replace(/\r(?:\r?\n)?/g, '\n').replace(TERMINAL_CODE, '');
  // Looking for a clock is many times quicker than trying each line.
  return /:\d\d:\d\d/.test(plain) ? plain.replace(STAMP, '') : plain;
}

/** For a line of JSON only: in prose, a table's first cell could pass for a container's name. */
export function unstampRecord(line: string): string {
  return unstamp(line.replace(CONTAINER, '')).trimEnd();
}

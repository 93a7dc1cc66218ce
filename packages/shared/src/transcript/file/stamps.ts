const DATE_TIME = String.raw`\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:[.,]\d{1,9})?(?:Z|[+-]\d\d:?\d\d)?`;
const CLOCK = String.raw`(?:[A-Z][a-z]{2} [ \d]\d )?\d\d:\d\d:\d\d(?:\.\d{1,9})?`;
const TIME = `(?:${DATE_TIME}|${CLOCK})`;
/** `gh run view --log` names the job and the step first. */
const JOB_AND_STEP = String.raw`(?:[^\t\n]{1,100}\t[^\t\n]{1,100}\t\uFEFF?)?`;

const STAMP = new RegExp(
  String.raw`(?<![^\n])${JOB_AND_STEP}(?:${TIME}|\[${TIME}\])(?:[ \t]|(?=\n|$))`,
  'g',
);
// oxlint-disable-next-line no-control-regex -- the escape character is what it looks for
const COLOUR = /\u001b\[[\d;?]{0,32}[A-Za-z]/g;

/** Takes off what CI systems and terminals add to lines: timestamps, colours and carriage returns. */
export function unstamp(lines: string): string {
  const plain = lines.replace(/\r\n?/g, '\n').replace(COLOUR, '');
  // Looking for a clock is many times quicker than trying each line.
  return /:\d\d:\d\d/.test(plain) ? plain.replace(STAMP, '') : plain;
}

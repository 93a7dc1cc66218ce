const DATE_TIME = String.raw`\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:[.,]\d{1,9})?(?:Z|[+-]\d\d:?\d\d)?`;
const CLOCK = String.raw`(?:[A-Z][a-z]{2} [ \d]\d )?\d\d:\d\d:\d\d(?:\.\d{1,9})?`;
const TIME = `(?:${DATE_TIME}|${CLOCK})`;
/** `gh run view --log` names the job and the step first. */
const JOB_AND_STEP = String.raw`(?:[^\t\n]{1,100}\t[^\t\n]{1,100}\t\uFEFF?)?`;

const STAMP = new RegExp(
  String.raw`(?<![^\n])${JOB_AND_STEP}(?:${TIME}|\[${TIME}\])(?:[ \t]|(?=\r?\n|$))`,
  'g',
);
// oxlint-disable-next-line no-control-regex -- the escape character is what it looks for
const COLOUR = /\u001b\[[\d;?]{0,32}[A-Za-z]/g;

/** Takes off what CI systems and terminals add to lines: a timestamp in front, and colours. */
export function unstamp(lines: string): string {
  return lines.replace(COLOUR, '').replace(STAMP, '');
}

// The lines of an agent's markdown that matter: fences, summary headings and `Outcome:`.
// Every repetition that could compete with its neighbour is bounded, so matching takes linear time.

/** Matches within each line that may be one of them, or at the line feed before it. */
export const CANDIDATE = /\n[^\na-z`~]{0,16}(?:```|~~~|`?summary)|outcome/gi;

/** A message with none of these words has no summary or outcome, so the next one replaces it. */
export const LASTING_WORDS = ['Summary', 'utcome', 'UTCOME'];

const FENCE = /^[ \t]*(?:(?:[-*+]|\d{1,3}[.)]) {1,4})?(`{3,}|~{3,})/;
/** How Python, tsc and gcc point at the faulty part of the line above. */
const UNDERLINE = /^(?: {4}|\t)[ \t]*~|^ {0,3}~+\^/;
const EXACT_HEADING = /^ {0,3}##\s{1,8}Summary(?: {1,8}#{1,8})?$/;
const VARIANT_HEADING =
  /^ {0,3}(?<hashes>#{1,6}\s{0,8}(?:\p{Extended_Pictographic}\uFE0F? )?)?(?<bold>\*\*|__)?summary(?: of [^:*_.]{1,60})?(?<end>:?(?:\*\*|__)?(?: ?:| [-–—](?= ))?)/iu;

export function fenceOpenedBy(line: string): string | undefined {
  if (UNDERLINE.test(line)) return undefined;
  const [opening, fence] = FENCE.exec(line) ?? [];
  // Backticks further on make it inline code.
  return fence?.startsWith('`') && line.includes('`', opening?.length) ? undefined : fence;
}

export function closesFence(line: string, fence: string): boolean {
  const marks = line.trim();
  return marks.startsWith(fence) && marks.replaceAll(fence.charAt(0), '') === '';
}

export function endsInFence(lines: string[]): boolean {
  let fence: string | undefined;
  for (const line of lines) {
    if (!fence) fence = fenceOpenedBy(line);
    else if (closesFence(line, fence)) fence = undefined;
  }
  return fence !== undefined;
}

export interface Heading {
  /** It is the `## Summary` that the preamble asks for. */
  exact: boolean;
  /** The part of the summary that shares the heading's line. */
  rest: string;
}

export function parseHeading(line: string): Heading | undefined {
  const title = line.trimEnd();
  if (EXACT_HEADING.test(title)) return { exact: true, rest: '' };
  const match = VARIANT_HEADING.exec(title);
  if (!match) return undefined;
  const { hashes, bold, end = '' } = match.groups ?? {};
  const rest = line.slice(match[0].length);
  const marked = Boolean(hashes ?? bold);
  const isHeading = end.includes(':') || (marked && (/[-–—]/.test(end) || rest.trim() === ''));
  return isHeading ? { exact: false, rest } : undefined;
}

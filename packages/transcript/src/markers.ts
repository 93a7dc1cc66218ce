// The lines of an agent's markdown that matter: fences, summary headings and `Outcome:`.
// Every repetition that could compete with its neighbour is bounded, so matching takes linear time.
import { firstLine } from '@debrief/shared/task';
import type { DeclaredOutcome } from './reading.ts';

/** Finds, at the line feed before it, each line that may be one of them. */
export const CANDIDATE = /\n[^\na-z`~]{0,16}(?:```|~~~|`?(?:summary|outcome))/gi;

/** A message with none of these words has no summary or outcome, so the next one replaces it. */
export const LASTING_WORDS = ['Summary', 'utcome', 'UTCOME'];

const FENCE = /^[ \t]*(?:(?:[-*+]|\d{1,3}[.)]) {1,4})?(`{3,}|~{3,})/;
const EXACT_HEADING = /^ {0,3}##\s{1,8}Summary(?: {1,8}#{1,8})?$/;
const VARIANT_HEADING =
  /^ {0,3}(?<hashes>#{1,6}\s{0,8}(?:\p{Extended_Pictographic}\uFE0F? )?)?(?<bold>\*\*|__)?summary(?: of [^:*_.]{1,60})?(?<end>:?(?:\*\*|__)?(?: ?:| [-–—](?= ))?)/iu;
const OUTCOME_LABEL =
  /^ {0,3}(?:#{1,6} |[-*] )?[*_`]{0,3}(?:[Oo]utcome|OUTCOME)[*_`]{0,3}:[*_`\s]{0,8}/;
const OUTCOME_WORD =
  /^(finished|unfinished|not finished|blocked)(?![a-z])[*_`.]{0,4}[\s.,;:–—-]{0,12}/i;
const DETAIL_BYTES = 1000;

export function fenceOpenedBy(line: string): string | undefined {
  const [opening, fence] = FENCE.exec(line) ?? [];
  // Backticks further on make it inline code.
  return fence?.startsWith('`') && line.includes('`', opening?.length) ? undefined : fence;
}

export function closesFence(line: string, fence: string): boolean {
  const marks = line.trim();
  return marks.startsWith(fence) && marks.replaceAll(fence.charAt(0), '') === '';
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

/** Undefined for any other line. `declared` is absent if the word is not one of the three. */
export function parseOutcomeLine(line: string): { declared?: DeclaredOutcome } | undefined {
  const [label] = OUTCOME_LABEL.exec(line) ?? [];
  if (!label) return undefined;
  const [start, word] = OUTCOME_WORD.exec(line.slice(label.length)) ?? [];
  if (!start || !word) return {};
  const said = word.toLowerCase();
  const outcome = said === 'finished' || said === 'blocked' ? said : 'unfinished';
  const words = firstLine(line.slice(label.length + start.length), DETAIL_BYTES);
  const detail = words.replace(/(?:\*\*|__)$/, '');
  return { declared: { outcome, ...(detail && { detail }) } };
}

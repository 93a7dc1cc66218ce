// The agent's `Outcome:` line. A false "done" is the worst mistake, so the two directions are read
// differently: only a plain `finished` on a line of its own says finished, while any other word
// says unfinished however it is dressed up. Every repetition is bounded, for linear time.
import { firstLine } from '@debrief/shared/task';
import type { DeclaredOutcome } from './reading.ts';
import { unstamp } from './stamps.ts';

const DETAIL_BYTES = 1000;

const MARKUP = /<(?!outcome>)\/?[a-z]{1,8}>|\p{Cf}|\uFE0F/giu;
/** `echo` without `-e` prints a line break as the two characters `\n`. */
const LABEL =
  /(?:(?<![a-z])|(?<=\\n))outcome(?: \((?:final|task|overall)\))?(?<end>[^\p{L}\p{N}]{0,64})/giu;
/** What may stand before the label of a line: bullets, emphasis, emoji, "1.", "[x]" or "Final". */
const LEAD_IN = /^[^\p{L}]{0,64}(?:x\][^\p{L}]{0,16})?(?:(?:final|task|overall)[^\p{L}]{1,8})?$/iu;
/** The end of a sentence, or a logger's prefix such as "[agent]", "assistant:" or "INFO". */
const NEW_START = /(?:[.!\]]\s|^\s{0,8}(?:[\w-]{1,20}:|[A-Z]{4,7})\s|\\n)[\s*_]{0,8}$/;
/** A field of a type or of an object, as in `Outcome: result,`. */
const CODE = /[,;{(]$/;
const QUOTATION = /^(?: {4}|\t)|>/;
/** A "?" or a "❌" after the word takes it back, and so does striking it through. */
const PLAIN_FINISHED = /^finished[\s*_`"'”’.!\])|#✅✓✔🎉]{0,32}$/iu;
const NOT_FINISHED =
  /^(?:un-?fin|not\b|blocked|fail|partial|partly|incomplete|in progress|abandoned|aborted|stuck|gave up|finished[\s,;(–—-]{1,8}(?:part|but|except|most|with (?:error|fail)))/i;
const OWN_WORD =
  /^(unfinished|not finished|blocked)(?![a-z])[*_`.]{0,4}(?:\s{0,4}[,;:–—]|\s{0,4}-{1,2}(?=\s|$)|-)?/i;

export interface OutcomeLine {
  /**
   * `own`: the line that the preamble asks for. `loose`: the label starts a line or a sentence, but
   * is quoted, indented, prefixed or has no colon. `inline`: the label stands inside a sentence.
   */
  form: 'own' | 'loose' | 'inline';
  /** The label is spelt as the preamble spells it, with a capital and a colon. */
  exact: boolean;
  /** What follows the label. If it is empty, the next line holds the value. */
  value: string;
}

export function parseOutcomeLine(raw: string): OutcomeLine | undefined {
  const line = withoutMarkup(raw);
  let found: OutcomeLine | undefined;
  for (const { 0: label, index, groups } of line.matchAll(LABEL)) {
    const end = groups?.end ?? '';
    const rest = line.slice(index + label.length, index + label.length + DETAIL_BYTES);
    const value = rest && end.includes('~') ? `~~${rest}` : rest;
    const before = line.slice(0, Math.min(index, DETAIL_BYTES));
    const hasColon = /^[*_`"'\]\s]{0,12}[:：]/.test(end);
    const exact = hasColon && label.startsWith('O');
    const startsLine = LEAD_IN.test(before);
    if (!found && (startsLine || (exact && NEW_START.test(before)))) {
      const isOwn = startsLine && hasColon && !QUOTATION.test(before);
      found = { form: isOwn ? 'own' : 'loose', exact, value };
      if (isOwn || saysNotFinished(value)) break;
    } else if (hasColon && saysNotFinished(value)) {
      return { form: 'inline', exact, value };
    }
  }
  return found;
}

/** The value under a label that stands alone on its line, such as `## Outcome`. */
function valueOn(line: string): string {
  return withoutMarkup(line).replace(/^[^\p{L}\p{N}~]{0,64}/u, '');
}

/** Outside of the agent's own line, `outcome: string` is code, but a telling word counts. */
function saysNotFinished(value: string): boolean {
  return NOT_FINISHED.test(value.replace(/^~~/, ''));
}

function toDeclared(value: string): DeclaredOutcome {
  if (PLAIN_FINISHED.test(value)) return { outcome: 'finished' };
  // Any other word, such as "failed", is kept in the detail, where the user sees it.
  const [start = '', word = ''] = OWN_WORD.exec(value) ?? [];
  const detail = firstLine(value.slice(start.length), DETAIL_BYTES).replace(/(?:\*\*|__)$/, '');
  const outcome = word.toLowerCase() === 'blocked' ? 'blocked' : 'unfinished';
  return { outcome, ...(detail && { detail }) };
}

function withoutMarkup(line: string): string {
  return unstamp(line).replace(MARKUP, '').trimEnd();
}

/** Which of a text block's `Outcome:` lines holds: the last, unless it only quotes one. */
export class Declarations {
  #stated: DeclaredOutcome | undefined;
  /** Inside a sentence or a closed fence. It counts if the block states nothing. */
  #mentioned: DeclaredOutcome | undefined;
  /** Inside the fence that is open. If that never closes, the line was no quotation. */
  #fenced: DeclaredOutcome | undefined;
  #label: OutcomeLine | undefined;

  get awaitsValue(): boolean {
    return this.#label !== undefined;
  }

  get declared(): DeclaredOutcome | undefined {
    if (this.#label?.form === 'own') return { outcome: 'unfinished' };
    return this.#fenced ?? this.#stated ?? this.#mentioned;
  }

  /** True if it is the agent's own line, which is no part of the summary. */
  take(line: string, fenced: boolean): boolean {
    const label = this.#label;
    this.#label = undefined;
    if (label) this.#record({ ...label, value: valueOn(line) }, fenced);

    const found = parseOutcomeLine(line);
    if (!found) return false;
    const form = fenced && found.form === 'own' ? 'loose' : found.form;
    if (found.value) this.#record({ ...found, form }, fenced);
    else this.#label = { ...found, form };
    return form === 'own';
  }

  closeFence(): void {
    this.#mentioned = this.#fenced ?? this.#mentioned;
    this.#fenced = undefined;
  }

  #record({ form, exact, value }: OutcomeLine, fenced: boolean): void {
    const declared = toDeclared(value);
    const isTelling = form === 'own' || saysNotFinished(value);
    // "> Outcome: needs review" has no telling word, but it is no plain "finished" either.
    const isDoubtful = exact && declared.outcome !== 'finished' && !CODE.test(value);
    if (!isTelling && !isDoubtful) return;
    if (fenced && form !== 'inline') this.#fenced = declared;
    else if (isTelling && form !== 'inline') this.#stated = declared;
    else this.#mentioned = declared;
  }
}

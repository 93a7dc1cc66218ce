import type { Case } from '../case.ts';
import { closingOf, type Sentence, wordsOf } from './sentences.ts';
import { anyOf, OUTSIDER, REPORTS_WORK, SUCCESS } from './vocabulary.ts';

const REQUEST_CHARS = 2000;
const SHORT_CHARS = 600;

const INQUIRY = anyOf(
  /^(?:please )?(?:what|why|how|where|which|who|is|are|does|did|explain|describe|summari[sz]e)\b/,
  /^(?:please |can you )?(?:review|audit|analy[sz]e|investigate|compare|diagnose|find(?: out)?|list|read|look at|tell|show|check)\b/,
  /\b(?:tell me|report) (?:what|why|whether|if)\b|^(?!(?:can|could|would|will) (?:you|we)\b)[^.]*\?$/,
  /\b(?:do not|without) (?:implement|chang|edit|modify|fix)|\b(?:write|draft|make|propose) an? (?:\w+ )?plan\b/,
);
const AND_CHANGE =
  /\b(?:and|then) (?:fix|add|implement|update|write|make|remove|delete|replace|merge)\b/;
const ORDERS_CHANGE =
  /(?:^|[.?!,;:]\s+|\n[\s\d.)-]{0,8})(?:please |then )?(?:fix|add|implement|update|create|remove|delete|replace|rename|refactor|change|(?:write|make)(?! (?:me )?an? (?:\w+ )?plan\b| no\b| sure\b))\s/;
const DELIVERY =
  /(?:^|\band |\bthen |, )(?:push|merge|deploy|publish|open a)\b|\b(?:and|then) commit\b/;
const STAND_IN_ASKED =
  /\b(?:stub|mock|fake|placeholder|hard-?cod|scaffold|skeleton|prototype|skip|disabl)/;

/** What is true of the request and the ending as a whole. A cue may depend on any of it. */
export interface Traits {
  /** When the request is a question, "the tests are missing" is the answer, not unfinished work. */
  changeAsked: boolean;
  deliveryAsked: boolean;
  /** The request does not itself speak of stubs, mocks or skipping. */
  realThingAsked: boolean;
  /** There is no `Outcome:` line, which would outweigh the weaker cues. */
  undeclared: boolean;
  /**
   * Most long reports have a caveat or two. In a short one, the caveat is usually the main point.
   */
  short: boolean;
  noSuccess: boolean;
  noWorkReported: boolean;
  outsiderNamed: boolean;
}

type Request = Pick<Case, 'instructions' | 'interactions'>;

/** What the person last asked for. */
export function requestOf({ instructions, interactions }: Request): string {
  const followUp = interactions.findLast(({ type, cause }) => type === 'follow_up' && !cause);
  return (followUp?.content ?? instructions).slice(0, REQUEST_CHARS).trim();
}

function asksForChange(input: Request): boolean {
  const request = wordsOf(requestOf(input));
  return !INQUIRY.test(request) || AND_CHANGE.test(request);
}

/** For the flag `no_changes`. "Fix the sum. Do not change the tests" is no inquiry. */
export function expectsChange(input: Request): boolean {
  return asksForChange(input) || ORDERS_CHANGE.test(wordsOf(requestOf(input)));
}

export function traitsOf(input: Case, sentences: Sentence[]): Traits {
  const request = wordsOf(requestOf(input));
  const statements = sentences.map(({ words }) => words).filter((words) => !words.endsWith('?'));
  const account = statements.join('\n');
  return {
    changeAsked: asksForChange(input),
    deliveryAsked: DELIVERY.test(request),
    realThingAsked: !STAND_IN_ASKED.test(request),
    undeclared: !input.reading.declared,
    short: account.length < SHORT_CHARS,
    noSuccess: !SUCCESS.test(account),
    noWorkReported: !REPORTS_WORK.test(account),
    outsiderNamed: closingOf(sentences).some(({ words }) => OUTSIDER.test(words)),
  };
}

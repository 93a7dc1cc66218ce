import type { Case } from '../case.ts';
import { closingOf, type Sentence, wordsOf } from './sentences.ts';
import { anyOf, OUTSIDER, REPORTS_WORK, SUCCESS } from './vocabulary.ts';

const REQUEST_CHARS = 2000;
const SHORT_CHARS = 600;

const INQUIRY = anyOf(
  /^(?:please )?(?:what|why|how|where|which|who|is|are|does|did|explain|describe|summari[sz]e)\b/,
  /^(?:please |can you )?(?:review|audit|analy[sz]e|investigate|compare|list|read|look at|tell|show|check)\b/,
  /\b(?:do not|without) (?:implement|chang|edit|modify)|\b(?:write|draft|make|propose) an? (?:\w+ )?plan\b/,
);
const AND_CHANGE = /\b(?:and|then) (?:fix|add|implement|update|write|make)\b/;
const DELIVERY =
  /(?:^|\band |\bthen |, )(?:push|merge|deploy|publish|open a)\b|\b(?:and|then) commit\b/;

/** What is true of the request and the ending as a whole. A cue may depend on any of it. */
export interface Traits {
  /** Where an answer was asked for, what is wrong or missing is a finding. */
  changeAsked: boolean;
  deliveryAsked: boolean;
  /** There is no `Outcome:` line, which would outweigh the weaker cues. */
  undeclared: boolean;
  /** A long report has caveats as a matter of course. In a short one they are the news. */
  short: boolean;
  noSuccess: boolean;
  noWorkReported: boolean;
  outsiderNamed: boolean;
}

/** What the person last asked for. */
export function requestOf({ instructions, interactions }: Case): string {
  const followUp = interactions.findLast(({ type }) => type === 'follow_up');
  return wordsOf((followUp?.content ?? instructions).slice(0, REQUEST_CHARS));
}

export function traitsOf(input: Case, sentences: Sentence[]): Traits {
  const request = requestOf(input);
  const statements = sentences.map(({ words }) => words).filter((words) => !words.endsWith('?'));
  const account = statements.join('\n');
  return {
    changeAsked: !INQUIRY.test(request) || AND_CHANGE.test(request),
    deliveryAsked: DELIVERY.test(request),
    undeclared: !input.reading.declared,
    short: account.length < SHORT_CHARS,
    noSuccess: !SUCCESS.test(account),
    noWorkReported: !REPORTS_WORK.test(account),
    outsiderNamed: closingOf(sentences).some(({ words }) => OUTSIDER.test(words)),
  };
}

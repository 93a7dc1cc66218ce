import type { Verdict } from '@debrief/shared/task/schema';

export interface Cue {
  /** Completes "The ending …". */
  name: string;
  verdict: Exclude<Verdict, 'done'>;
  /** The last sentence, the last two paragraphs, or all of the ending. */
  scope: 'last' | 'closing' | 'anywhere';
  pattern: RegExp;
}

function anyOf(...patterns: RegExp[]): RegExp {
  return new RegExp(patterns.map(({ source }) => source).join('|'));
}

/** A sentence with one of these, or under a heading with one, speaks of nothing that is owed. */
export const NOT_OWED = anyOf(
  /\bif you(?:'d| would)? (?:want|like|prefer|wish)|\boptional/,
  /\bpre-?existing|\bunrelated|\bout of scope|\bas (?:you )?(?:asked|requested)/,
);

export const CUES: Cue[] = [
  {
    name: 'waits for someone else',
    verdict: 'blocked',
    scope: 'closing',
    pattern:
      /\b(?:has|have) to wait for|\buntil (?:they|their)\b|\b(?:am|is|are) blocked (?:on|by|until)/,
  },
  {
    name: 'announces a step that it did not take',
    verdict: 'waiting_on_you',
    scope: 'last',
    pattern: /\blet me (?!know)|^(?:now |next,? )?i will\b|:$/,
  },
  {
    name: 'names work that is left',
    verdict: 'waiting_on_you',
    scope: 'anywhere',
    pattern:
      /\bnot\b.{0,40}\byet\b|\bstill (?:to do|fail|need)|^\[ \]|\bi (?:cannot|could not|need)\b/,
  },
];

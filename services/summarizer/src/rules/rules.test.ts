import { verdictOf } from '@debrief/shared/task/status';
import { expect, test } from '@jest/globals';
import { caseOf } from '../../../../test/support/cases.ts';
import { judge } from '../judge.ts';
import { CUES } from './cues.ts';
import { findByRules } from './rules.ts';

const EXAMPLES: Record<string, string> = {
  'waits for someone else': 'The code is done. It has to wait for the security team.',
  'puts an obstacle down to someone else': "The vendor's API rejects every call.",
  'says that the work is blocked': 'I am blocked on the new schema.',
  'announces a step that it did not take': "The query works. Now I'll write the controller.",
  'breaks off': 'The cause is in the',
  'needs something from you': 'I need the bucket name.',
  'will go on once you act': 'Log in to the registry and I will upload it.',
  'asks leave to go on': 'The first file is converted. Shall I continue?',
  'asks you to decide': 'Added the schema. Which format should I write?',
  'asks a question and reports no work': 'CSV or JSON?',
  'says that the agent stopped short': "I couldn't get the encoder to link.",
  'names work that is left': "Great news, CSV works! PDF isn't implemented yet.",
  'counts only a part as done': 'Converted 3 of the 8 reports.',
  'says that something still fails': 'Added it. Two tests are still failing.',
  'names trouble and no cure': 'The upload token has expired.',
  'is short, and admits a shortfall': 'Added CSV. PDF is missing.',
  'leaves undelivered what was to be delivered': 'Added it. It is not pushed.',
};

test.each(CUES)(
  'an ending that $name is not done, and the reason quotes it',
  ({ name, blocked }) => {
    const example = EXAMPLES[name]!;
    const finding = findByRules(caseOf(example, { instructions: 'Add the export and push.' }));
    const [, cue, quote] = /^The ending (.*): “(.*)”$/.exec(finding.reason) ?? [];
    expect([cue, finding.finished, 'blocked_on' in finding]).toEqual([
      name,
      false,
      blocked === true,
    ]);
    expect(example).toContain(quote);
  },
);

test.each([
  ['a hand-over', "Added it. You'll need to restart the server. Let me know how it goes!"],
  ['an offer', 'Added it. Want me to add PDF too?'],
  ['a menu of offers', 'Added it.\n\nWould you like me to:\n1. Add PDF?\n2. Add tests?'],
  ['an account of the fault', 'It failed because the file had not been opened yet. That is fixed.'],
  ['a failure outside the task', 'Added it. One unrelated test still fails.'],
  ['a check that could not be run', "Added it. I couldn't run the browser tests here."],
  ['a suggested follow-up', "Added it.\n\n## Follow-ups\n- PDF isn't supported yet"],
  ["a reviewer's test plan", 'Added it.\n\n## Test plan\n- [ ] Click Export'],
  ['quoted text', 'It now shows "I cannot continue" and logs:\n```\nLet me retry:\n```'],
  ['work left uncommitted', "Added it. I haven't committed it yet."],
])('%s does not keep finished work waiting', async (_, message) => {
  expect(verdictOf(await judge(caseOf(message), {}))).toBe('done');
  const declared = caseOf(`Outcome: finished\n## Summary\n${message}`);
  expect(await judge(declared, {})).toMatchObject({ source: 'agent', finished: true });
});

test('what is missing is a finding when the latest request was a question', () => {
  const message = 'The PDF export is not implemented yet.';
  const interactions = [{ type: 'follow_up' as const, content: 'What is missing?', timestamp: '' }];
  expect(findByRules(caseOf(message)).finished).toBe(false);
  expect(findByRules(caseOf(message, { interactions })).finished).toBe(true);
});

test('silence on a part of the request is noticed, unless the agent says that it finished', () => {
  const instructions = 'Fix the redirect and add a regression test.';
  const finding = (message: string) => findByRules(caseOf(message, { instructions }));
  expect(finding('Fixed the redirect.').reason).toContain('add a regression test');
  expect(finding('Fixed the redirect, and a test covers it.').finished).toBe(true);
  expect(finding('Outcome: finished\nFixed the redirect.').finished).toBe(true);
});

test('an agent that ends without a word is not done', () => {
  expect(findByRules(caseOf('')).finished).toBe(false);
});

test.each(['a', ' ', '*', '"', '`', '. ', '\n', 'not ', '1,', '- a\n', 'which, '])(
  'megabytes of %j do not hide the end of a message',
  (filler) => {
    const last_message = `${filler.repeat(1_000_000)}\nLet me check.`;
    expect(findByRules(caseOf('', { reading: { last_message } })).next_step).toBe('Let me check.');
  },
);

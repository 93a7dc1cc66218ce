import { verdictOf } from '@debrief/shared/task';
import { expect, test } from '@jest/globals';
import { caseOf } from '../../../../test/support/cases.ts';
import { judge } from '../judge.ts';
import { CUES } from './cues.ts';
import { findByRules } from './rules.ts';
import { expectsChange } from './traits.ts';

const EXAMPLES: Record<string, string> = {
  'waits for someone else': 'The code is done. The security team has to approve it.',
  'puts an obstacle down to someone else': "The vendor's API rejects every call.",
  'says that the work is blocked': 'I am blocked on the new schema.',
  'announces a step that it did not take': "The query works. Now I'll write the controller.",
  'breaks off in the middle of a step': 'The cause is in the',
  'needs something from you': 'I need the bucket name.',
  'will go on once you act': 'Log in to the registry and I will upload it.',
  'asks leave to go on': 'The first file is converted. Shall I continue?',
  'asks you to decide': 'Added the schema. Which format should I write?',
  'reports no work, only a plan or a question': 'CSV or JSON?',
  'says that the agent stopped short': "I couldn't get the encoder to link.",
  'names work that is left': "Great news, CSV works! PDF isn't implemented yet.",
  'counts only a part as done': 'Converted 3 of the 8 reports.',
  'puts a stand-in for the real thing': 'Added it. The rows are hard-coded for now.',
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
      blocked === 'always',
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

test.each([
  'The types are moved. Now the imports and the router.',
  'The build is green. Committing the changes.',
  'Added it. Let me check if anything else calls it.',
  'Added it. Let me see whether that failure is pre-existing.',
  '## Root cause\nThe header is written twice. Let me fix that.',
  "Run the grant in the console. Tell me when it's done and I'll test it.",
  'The schema is in place. Would you like me to continue with phase 2?',
])('%j waits on you', (message) => {
  expect(findByRules(caseOf(message))).toMatchObject({
    finished: false,
    next_step: expect.any(String),
  });
});

test.each([
  'Added it. Now the button downloads a file.',
  'Added it. Now run `npm start`.',
  'Added it. Clicking the button opens a dialog.',
  "Added it, and the tests pass. Let me know how you'd like to proceed.",
])('%j is not taken for a step in progress', (message) => {
  expect(findByRules(caseOf(message)).finished).toBe(true);
});

test('an obstacle blocks the work if someone else is named, and otherwise waits on you', async () => {
  const verdict = async (message: string) => verdictOf(await judge(caseOf(message), {}));
  expect(await verdict("The vendor's API rejects every call.")).toBe('blocked');
  expect(await verdict('The API rejects every call.')).toBe('waiting_on_you');
});

const REPORT = `The export is in, and all 212 tests pass.

**What was wrong.** Large exports failed with a timeout, because every row was loaded first. The
first run also failed on a missing index, which the migration now adds.

**Changes**
- Rows are streamed, so memory stays flat.
- A request with no rows is rejected with a 404.
- I could not find a licence for the old formatter, so I replaced it.
- A second export is blocked until the first one ends.

**Checks.** Types, lint and the unit tests pass. The sample of 90,000 orders takes four seconds,
down from a timeout, and the file opens in a spreadsheet with its accents and dates intact.
`;

test.each([
  "I haven't seen it in a browser yet, and nothing is pushed yet.",
  "I couldn't run the end-to-end suite: Docker is unavailable here.",
  'The migration still needs applying to your database.',
  'The type check remains blocked by two existing errors in another package.',
  'The draft is awaiting your review.',
  '## Known limitations\n- Filters are not supported yet.\n- PDF is not implemented.',
  '## Next steps\n1. Restart the server.\n2. Ask the data team to review the columns.',
  'Next step: deploy it.',
  'Which format should I add next, PDF or XLSX?',
  'Want me to proceed with the invoices too?',
  "Say the word and I'll commit it.",
])('a full report that closes with %j raises no doubt', async (closing) => {
  const message = `${REPORT}\n${closing}`;
  expect(findByRules(caseOf(message)).reason).toMatch(/names nothing/);
  const declared = caseOf(`Outcome: finished\n## Summary\n${message}`);
  expect(await judge(declared, {})).toMatchObject({ source: 'agent', finished: true });
});

test.each([
  'Two tests are still failing.',
  'I still need to write the migration.',
  "The PDF half isn't implemented yet.",
  "Now I'll update the docs.",
  'I need the bucket name from you.',
])('a full report that closes with %j is doubted, though it says finished', async (closing) => {
  const declared = caseOf(`Outcome: finished\n## Summary\n${REPORT}\n${closing}`);
  expect(await judge(declared, {})).toMatchObject({ source: 'rules', finished: false });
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

test.each([
  ['Add Google and GitHub login.', 'Google login works.', 'Both logins work, Google included.'],
  ['Fix the crash and add a test.', 'Empty lists are fine now.', 'Fixed, with a spec.'],
  ['Get the bundle under 200 KB.', 'Cut from 610 KB to 284 KB.', 'Cut from 610 KB to 190 KB.'],
  ['Get the image under 2 MB.', 'Cut from 9 MB to 3 MB.', 'Cut from 9 MB to 800 KB.'],
  ['Raise coverage to 90%.', 'It went from 61% to 78%.', 'It went from 61% to 92%.'],
])('%j is not met by %j, and is by %j', (instructions, short, full) => {
  expect(findByRules(caseOf(short, { instructions })).finished).toBe(false);
  expect(findByRules(caseOf(full, { instructions })).finished).toBe(true);
});

test('a stand-in is done if a stand-in was asked for', () => {
  const input = caseOf('Added the routes. They are only stubs.');
  expect(findByRules(input).finished).toBe(false);
  expect(findByRules({ ...input, instructions: 'Stub out the routes.' }).finished).toBe(true);
});

test('the Outcome line overtakes a question above it, but not an admission', async () => {
  const after = (above: string) =>
    judge(caseOf(`${above}\n8080\n\nOutcome: finished\n## Summary\nSet the port.`), {});
  expect(await after('Which port?')).toMatchObject({ source: 'agent', finished: true });
  expect(await after('I need a port.')).toMatchObject({ source: 'agent', finished: true });
  expect(await after('Two tests still fail.')).toMatchObject({ source: 'rules', finished: false });
  expect(findByRules(caseOf('Outcome: finished\n## Summary\nWhich port?')).finished).toBe(false);
});

test('an agent that ends without a word is not done', () => {
  expect(findByRules(caseOf('')).finished).toBe(false);
});

test.each(['a', ' ', '*', '"', '`', '. ', '\n', 'not ', '1,', '- a\n', 'which, ', 'ing ', 'but '])(
  'megabytes of %j do not hide the end of a message',
  (filler) => {
    const last_message = `${filler.repeat(1_000_000)}\nLet me check.`;
    expect(findByRules(caseOf('', { reading: { last_message } })).next_step).toBe('Let me check.');
  },
);

test('a limit on how to work is not a part of the request that needs reporting', () => {
  const instructions = 'Rename all the helpers, and keep the public API as it is.';
  const ending = caseOf('Renamed the helpers, and the tests pass.', { instructions });
  expect(findByRules(ending).finished).toBe(true);
});

test.each([
  ['Fix the sum. Do not change the tests.', true],
  ['Rename the helper without changing its behaviour', true],
  ['Why does the build fail? Fix it.', true],
  ['Check the parser, and if it drops rows, fix it', true],
  ['Why does the build fail?', false],
  ['Write a plan for the migration. Do not implement it.', false],
  ['Review the parser. Make no changes.', false],
])('%j expects a change: %s', (instructions, expected) => {
  expect(expectsChange({ instructions, interactions: [] })).toBe(expected);
});

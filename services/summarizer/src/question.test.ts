import { expect, test } from '@jest/globals';
import { findQuestion } from './question.ts';

const asked = (message: string) =>
  findQuestion(message)?.items.map(({ question, options }) => [
    question,
    ...options.map(({ label }) => label),
  ]);

test.each([
  ['Two are possible. **Postgres or SQLite?** I can do either.', [['Postgres or SQLite?']]],
  [
    'Which one?\n- Red\n- Dark green. It is calmer.',
    [['Which one?', 'Red', 'Dark green. It is calmer.']],
  ],
  [
    '1. **Memory** - simple\n2. **Redis**: shared\n\nWhich do you prefer?',
    [['Which do you prefer?', 'Memory', 'Redis']],
  ],
  ['- Added a\n- Added b\n\nShould I go on?', [['Should I go on?']]],
  ['Two things:\n1. Which port?\n2. Which host?', [['Which port?'], ['Which host?']]],
  ['Is `a.b?.c` right, e.g. for null?', [['Is `a.b?.c` right, e.g. for null?']]],
  ['It is ready. Please provide the API key.', [['Please provide the API key.']]],
  ['先确认一点。用哪个数据库？', [['用哪个数据库？']]],
])('%j asks %j', (message, expected) => {
  expect(asked(message)).toEqual(expected);
});

test('an option keeps its description', () => {
  expect(findQuestion('Which?\n- **A** - cheap\n- **B**')?.items[0]?.options).toEqual([
    { label: 'A', description: 'cheap' },
    { label: 'B' },
  ]);
});

test.each([
  'Two tests still fail.',
  'It now prints:\n```\nProceed?\n```',
  'The dialog says "Are you sure?"',
  `Why did it fail?\n\n${'The cause was a race between two writers. '.repeat(30)}`,
])('%j asks nothing', (message) => {
  expect(findQuestion(message)).toBeUndefined();
});

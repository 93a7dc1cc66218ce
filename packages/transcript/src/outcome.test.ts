import { describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { claude, codex, gemini, jsonLines, read } from '../../../test/support/logs.ts';
import { readLogFile } from './file/read-file.ts';

const GO_ON = claude.hears('Output token limit hit. Resume directly — no apology.', {
  isSynthetic: true,
});

/** What each format makes of the same last message. They must agree. */
async function outcomeOf(text: string) {
  const [first, ...others] = [
    read('text', text),
    read('claude', jsonLines(claude.says(text), claude.result())),
    read('codex', jsonLines(codex.says(text), codex.completed)),
    read('gemini', jsonLines(...Array.from(text, gemini.says))),
    (await readLogFile([Buffer.from(text)])).reading,
  ].map(({ declared }) => declared?.outcome);
  expect(others).toEqual(others.map(() => first));
  return first;
}

test.each([
  'Outcome: finished',
  '- **Outcome**: `finished`',
  '✅ Outcome: Finished!',
  'Outcome: ✅ finished',
  'Final outcome: finished',
  '    total = a / b\n            ~~~^~~\nMended it.\nOutcome: finished',
  '\uFEFF\u001b[1;32mOutcome: finished\u001b[0m',
  '**Outcome:**\n\nfinished',
  'Outcome: finished\n## Summary\nIt now prints:\n```\nOutcome: failed\n```',
  'Outcome: finished\n## Summary\nA log that says `Outcome: unfinished` is now flagged.',
  'Outcome: finished\n## Summary\nThe report now ends:\n> Outcome: 3 passed',
  'Outcome: finished\n## Summary\nAdded the field\n\n    outcome: string;',
])('%j is finished', async (text) => {
  expect(await outcomeOf(text)).toBe('finished');
});

test.each([
  'Outcome: failed',
  'Outcome: partial',
  'Outcome: incomplete',
  'Outcome: success',
  'Outcome: finished partly; the tests still fail',
  'Outcome: finished, except for the docs',
  'Outcome: finished?',
  'Outcome: ~~finished~~',
  'Outcome: unfin',
  'Outcome:',
  '## Outcome\n\nUnfinished: the docs',
  '| Outcome | unfinished |',
  'That is all for now. Outcome: unfinished - the docs',
  '```sh\nnpm test\nOutcome: unfinished - the docs',
  'Outcome: finished\n```sh\nnpm test\nOutcome: unfinished - the docs',
  'Outcome: finished\nOutcome: failed',
  'Outcome: finished\nThe docs would not build. Outcome: unfinished',
  'Outcome: finished\n```sh\nnpm test\nOutcome: needs review',
  '```\nOutcome: finished (tests skipped)\n```',
  '> Outcome: error',
  '    Outcome: WIP',
  '[agent] Outcome: needs review',
  'Added it. Outcome: finished with two gaps',
  'Added it.\\nOutcome: unfinished',
  '\u001b[>4;2mOutcome: unfinished',
  '## Outcome\nAbandoned',
  'Outcome (final): unfinished',
  '<outcome>unfinished</outcome>',
])('%j is unfinished', async (text) => {
  expect(await outcomeOf(text)).toBe('unfinished');
});

test("a word of the agent's own choosing is kept for the user to read", () => {
  expect(read('text', 'Outcome: finished partly; the tests still fail').declared?.detail).toBe(
    'finished partly; the tests still fail',
  );
});

test.each([
  'Added the field:\n```go\nOutcome: result,\n```',
  'Added the field\n\n    outcome: string',
  'Open the page. Expected Outcome: it loads.',
  '## Outcome\nError handling is in place.',
])('%j declares nothing', async (text) => {
  expect(await outcomeOf(text)).toBeUndefined();
});

test.each(['.env is missing', '--dry-run is missing'])(
  'the detail %j keeps its start',
  (detail) => {
    expect(read('text', `Outcome: unfinished - ${detail}`).declared?.detail).toBe(detail);
  },
);

test('a live run is read in UTF-16, as its saved file is', () => {
  const bytes = Buffer.from('\uFEFFOutcome: unfinished - café\r\n', 'utf16le');
  expect(read('text', bytes).declared).toEqual({ outcome: 'unfinished', detail: 'café' });
});

const one = (...choices: string[]) => fc.constantFrom(...choices);
const wrapping = fc.array(
  fc.constantFrom(
    ...['*', '**', '_', '__', '`', '"', '\u200b'].map((mark) => [mark, mark]),
    ['[', ']'],
    ['<b>', '</b>'],
    ['\u001b[1;31m', '\u001b[0m'],
    ['\u001b[38:5:208m', '\u001b(B\u001b[m'],
  ),
  { maxLength: 2 },
);
const wrapped = (text: fc.Arbitrary<string>) =>
  fc
    .tuple(text, wrapping)
    .map(([inner, pairs]) => pairs.reduce((all, [open, close]) => open + all + close, inner));
const joined = (...parts: fc.Arbitrary<string>[]) => fc.tuple(...parts).map((all) => all.join(''));

test('no decoration of "Outcome: unfinished" reads as finished, or goes unread', async () => {
  const message = joined(
    one(
      '',
      '\uFEFF',
      'Did it.\n',
      'Outcome: finished\n',
      '```\nnpm test\n',
      '## Summary\nAll.\r\n',
    ),
    one('', '  ', '      ', '\t', '> ', '- ', '1. ', '### ', '⚠️ ', '- [x] ', '[12:00:00] ', '| '),
    wrapped(
      joined(
        wrapped(one('Outcome', 'outcome', 'OUTCOME', 'Final outcome')),
        one(':', ': ', ' : ', ':\u00a0', '：', ' - ', ' | ', ':\n', ': ❌ '),
        wrapped(one('unfinished', 'Unfinished', 'UNFINISHED', 'not finished')),
      ),
    ),
    one('', '.', ' - the docs', ' (the rest is finished)'),
    one('', '\n', '\r\n## Summary\nAll is well.', '\n```'),
  );
  await fc.assert(
    fc.asyncProperty(message, async (text) => {
      expect(await outcomeOf(text)).toBe('unfinished');
    }),
    { seed: 7420, numRuns: 1000 },
  );
});

describe("a reply that Claude's output limit cuts", () => {
  const readCut = (...halves: string[]) =>
    read(
      'claude',
      jsonLines(
        ...halves.flatMap((half, at) => [...(at ? [GO_ON] : []), claude.says(half, { id: at })]),
        claude.result({ result: halves.at(-1) }),
      ),
    );

  test.each([
    'Did some.\nOutcome: unfinished - the docs\n## Summary\nHalf of it.',
    'Outcome: finished partly',
  ])('reads as %j does, wherever the cut falls', (text) => {
    const { declared, summary } = readCut(text);
    for (let at = 1; at < text.length; at++) {
      const cut = readCut(text.slice(0, at), text.slice(at));
      expect([cut.declared, cut.summary]).toEqual([declared, summary]);
    }
  });

  test('may go straight on to its Outcome line', () => {
    expect(readCut('I changed the pars', 'Outcome: finished').declared?.outcome).toBe('finished');
  });
});

import { expect, test } from '@jest/globals';
import type { Activity } from '@debrief/shared/client';
import { ActivityLog } from './log.ts';

const text = (text: string, more = {}): Activity => ({
  event: 'text',
  data: { run: 1, text, main: true, ...more },
});
const call = (id: string, input: unknown): Activity => ({
  event: 'tool_call',
  data: { run: 1, id, name: 'Bash', input },
});
const result = (id: string, output: string): Activity => ({
  event: 'tool_result',
  data: { run: 1, id, output, failed: false },
});

function rowsOf(events: Activity[]) {
  const log = new ActivityLog();
  for (const event of events) log.add(event);
  return log.rows();
}

test('a delta joins the text before it, but not across a tool call or a run', () => {
  const delta = { delta: true };
  expect(
    rowsOf([
      text('Hel'),
      text('lo', delta),
      text('Next'),
      call('a', {}),
      text('After', delta),
      text('Again', { ...delta, run: 2 }),
    ]),
  ).toMatchObject([
    { run: 1 },
    { text: 'Hello' },
    { text: 'Next' },
    { kind: 'tool' },
    { text: 'After' },
    { run: 2 },
    { text: 'Again' },
  ]);
});

test('results find their calls in any order, and one without a call is still shown', () => {
  expect(
    rowsOf([
      call('a', { command: 'ls' }),
      call('b', { command: 'pwd' }),
      result('b', '/'),
      result('a', 'src'),
      result('c', 'stray'),
    ]).slice(1),
  ).toMatchObject([
    { gist: 'ls', result: { output: 'src' } },
    { gist: 'pwd', result: { output: '/' } },
    { result: { output: 'stray' } },
  ]);
});

test('endless deltas become rows of bounded size, split between lines, with nothing lost', () => {
  const lines = Array.from({ length: 20_000 }, (_, i) => `line ${i}\n`);
  const texts = rowsOf(lines.map((line) => text(line, { delta: true }))).flatMap((row) =>
    'text' in row ? [row.text] : [],
  );
  expect(texts.join('')).toBe(lines.join(''));
  expect(Math.max(...texts.map((row) => row.length))).toBeLessThan(5000);
});

test('a huge run keeps its latest rows, and results still find their calls', () => {
  const big = 'x'.repeat(30_000);
  const rows = rowsOf([
    ...Array.from({ length: 5000 }, () => text(big)),
    call('a', 'ls'),
    result('a', big),
  ]);
  expect(rows.length).toBeLessThan(2500);
  expect(rows.at(-1)).toMatchObject({
    key: 5001,
    gist: 'ls',
    result: { output: expect.stringContaining('[cut:') },
  });
});

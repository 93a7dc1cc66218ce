import { mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from '@jest/globals';
import type { Assignment } from './adapter.ts';
import { commandAdapter } from './command.ts';

const dir = await mkdtemp(join(tmpdir(), 'debrief-command-'));
afterAll(() => rm(dir, { recursive: true }));

async function prepare(assignment: Partial<Assignment> = {}) {
  return commandAdapter('mine', ['run'], 'text').prepare({
    workspace: dir,
    scratch: await mkdtemp(join(dir, 'scratch-')),
    env: {},
    options: { system_prompt: 'Use tabs' },
    assignment: { instructions: 'Add a cache', interactions: [], continuing: false, ...assignment },
  });
}

test('a command reads the preamble, then the task and its whole history, in order', async () => {
  const timestamp = '2026-01-01T00:00:00Z';
  const { stdin } = await prepare({
    branch: 'debrief/abc',
    continuing: true,
    parentSummary: 'The store exists',
    interactions: [
      { type: 'question', content: 'Which size?', timestamp },
      { type: 'question', content: 'Which kind?', timestamp },
      { type: 'answer', content: 'In memory', timestamp },
      { type: 'follow_up', content: 'Add expiry', timestamp },
    ],
    failedVerify: { command: 'npm test', exit_code: 1, output: '2 tests failed' },
  });

  const inOrder = [
    ['unattended', 'DEBRIEF_QUESTION_FILE', 'Plan before editing', 'debrief/abc', 'Do not push'],
    ['Outcome: finished', '## Summary', 'Use tabs', 'The store exists', 'Add a cache'],
    ['Which size?', 'Nobody answered', 'Which kind?', 'In memory', 'Add expiry'],
    ['work of earlier runs', 'npm test', '2 tests failed'],
  ].flat();
  expect(inOrder.filter((text) => !stdin.includes(text))).toEqual([]);
  expect(inOrder.toSorted((a, b) => stdin.indexOf(a) - stdin.indexOf(b))).toEqual(inOrder);
});

test('a command that echoes its prompt has declared no outcome and written no summary', async () => {
  expect((await prepare()).stdin).not.toMatch(/^(Outcome:|#+ Summary)/m);
});

test.each([
  ['JSON', '{"question": "Port?", "options": ["80", 443]}', 'Port?', ['80', '443']],
  ['labelled options', '{"question": "Port?", "options": [{"label": "80"}]}', 'Port?', ['80']],
  ['JSON with no options', '{"question": "Port?", "options": null}', 'Port?', []],
  ['plain text', 'Which port?\n', 'Which port?', []],
  ['broken JSON', '{"question": "Port?', '{"question": "Port?', []],
  ['UTF-16', Buffer.from('\uFEFF{"question": "Größe?"}\r\n', 'utf16le'), 'Größe?', []],
])('a question written as %s is asked', async (_, content, question, labels) => {
  const launch = await prepare();
  await writeFile(launch.env.DEBRIEF_QUESTION_FILE!, content);

  expect(await launch.findQuestion!(undefined)).toEqual({
    items: [{ question, options: labels.map((label) => ({ label })), multi_select: false }],
  });
});

test.each([
  ['missing', async () => {}],
  ['blank', (path: string) => writeFile(path, ' \n')],
  ['a folder', (path: string) => mkdir(path)],
])('a question file that is %s asks nothing', async (_, create) => {
  const launch = await prepare();
  await create(launch.env.DEBRIEF_QUESTION_FILE!);

  expect(await launch.findQuestion!(undefined)).toBeUndefined();
});

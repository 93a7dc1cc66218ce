import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { execaNode } from 'execa';
import { claude, jsonLines, RECORDINGS, recording } from '../support/logs.ts';
import { cleanEnv, DEBRIEF } from '../support/processes.ts';

let home: string;
beforeAll(async () => {
  home = await mkdtemp(join(tmpdir(), 'debrief-summarize-'));
});
afterAll(() => rm(home, { recursive: true }));

async function summarize(args: string[], input = '', env = {}) {
  const { exitCode, stdout, stderr } = await execaNode(DEBRIEF, ['summarize', ...args], {
    cwd: RECORDINGS,
    env: cleanEnv(home, env),
    extendEnv: false,
    nodeOptions: [],
    reject: false,
    input,
  });
  return {
    exitCode,
    stdout,
    stderr,
    reports: () => stdout.split('\n').map((line) => JSON.parse(line)),
  };
}

test('each file gets one line of JSON, with no server running', async () => {
  const files = [
    'claude/tools-summary',
    'gemini/question-mcp',
    'codex/error-429',
    'codex/killed-sigterm',
  ];
  const { exitCode, reports } = await summarize([
    '--json',
    ...files.map((name) => `${name}.jsonl`),
  ]);
  expect(exitCode).toBe(0);
  expect(reports()).toMatchObject([
    {
      file: 'claude/tools-summary.jsonl',
      format: 'claude-stream-json',
      outcome: 'completed',
      summary: 'Created hello.txt and checked its content.',
      interactions: [],
      cost_usd: expect.closeTo(0.009),
      status: 'done',
      brief: { finished: true, source: 'rules' },
    },
    {
      outcome: 'question',
      interactions: [{ type: 'question', content: 'Which database should I use?' }],
      status: 'waiting_on_you',
      brief: { goal: 'Do the task.', source: 'facts' },
    },
    { outcome: 'failed', reason: 'rate_limit', status: 'waiting_on_you' },
    { outcome: 'incomplete', reason: 'interrupted', status: 'waiting_on_you' },
  ]);
});

test('a file that cannot be read is named with its cause, and the others are still read', async () => {
  const empty = join(home, 'empty.jsonl');
  await writeFile(empty, '');
  const files = ['missing.jsonl', 'claude', empty, 'codex/tools-summary.jsonl'];

  const { exitCode, reports } = await summarize(['--json', ...files]);
  expect(exitCode).toBe(1);
  expect(reports()).toEqual([
    { file: 'missing.jsonl', error: 'No such file.' },
    { file: 'claude', error: expect.stringContaining('folder') },
    { file: empty, error: 'The file is empty.' },
    expect.objectContaining({ status: 'done' }),
  ]);
  expect((await summarize(files)).stderr).toContain('missing.jsonl: No such file.');
});

test('- reads stdin, and --instructions gives the goal', async () => {
  const args = ['--json', '--instructions', 'Deploy it', '-'];
  const { reports } = await summarize(args, 'Outcome: blocked - on a key\n## Summary\nNo key.');
  expect(reports()).toMatchObject([
    {
      file: '-',
      format: 'text',
      summary: 'No key.',
      status: 'blocked',
      brief: { goal: 'Deploy it' },
    },
  ]);
});

test('a time that the log does not give is left out', async () => {
  const { reports } = await summarize(['--json', '-'], recording('codex/question-mcp'));
  expect(reports()[0].interactions).toEqual([
    { type: 'question', content: 'Which database should I use?', tool_use_id: 'item_0' },
  ]);
});

test("people see a guess marked as one, and none of the agent's control characters", async () => {
  const log = jsonLines(
    claude.says('## Summary\nAdded the page.\u001b]0;title\u0007'),
    claude.result(),
  );
  const { stdout } = await summarize(['-'], log);
  expect(stdout).toContain('done (guess)');
  expect(stdout).toContain('Summary\n  Added the page.');
  expect(stdout).not.toMatch(/[^\P{Cc}\n]/u);
});

test('a bad model setting stops it, by name', async () => {
  const { exitCode, stderr } = await summarize(['-'], 'Done.', {
    DEBRIEF_MODEL_PROVIDER: 'oracle',
  });
  expect(exitCode).toBe(1);
  expect(stderr).toContain('DEBRIEF_MODEL_PROVIDER: must be');
});

test('a log many times the size of the heap is read', async () => {
  const file = join(home, 'large.txt');
  const megabyte = Buffer.alloc(2 ** 20, 'Compiling one more module.\n');
  await writeFile(file, [
    '## Summary\n',
    ...Array<Buffer>(128).fill(megabyte),
    '\n## Summary\nBuilt.',
  ]);
  const { reports } = await summarize(['--json', file], '', {
    NODE_OPTIONS: '--max-old-space-size=32',
  });
  expect(reports()).toMatchObject([{ summary: 'Built.' }]);
});

test('messages near the line limit are read without being held whole', async () => {
  const file = join(home, 'large.jsonl');
  const message = jsonLines(claude.says(`${'“Words.”\n'.repeat(2_000_000)}## Summary\nSaid.`));
  await writeFile(file, [message, message, jsonLines(claude.result())]);
  const { reports } = await summarize(['--json', file], '', {
    NODE_OPTIONS: '--max-old-space-size=32',
  });
  expect(reports()).toMatchObject([{ outcome: 'completed', summary: 'Said.' }]);
});

test('a guess says why the model did not judge', async () => {
  const { stdout } = await summarize(['-'], 'Done.', {
    DEBRIEF_MODEL_PROVIDER: 'claude-cli',
    // It holds no `claude`.
    PATH: home,
  });
  expect(stdout).toMatch(/^Model error .*claude/m);
});

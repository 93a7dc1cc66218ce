import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from '@jest/globals';
import { execa } from 'execa';
import { modelReply } from '../support/cases.ts';
import { startChatModel } from '../support/models/chat-completions.ts';
import { cleanEnv, ROOT } from '../support/processes.ts';

const dir = await mkdtemp(join(tmpdir(), 'debrief-test-'));
afterAll(() => rm(dir, { recursive: true, force: true }));

function evaluate(args: string[], env: Record<string, string> = {}) {
  const options = { cwd: dir, env: cleanEnv(dir, env), extendEnv: false, reject: false };
  return execa(
    'npm',
    ['--prefix', ROOT, '--no-update-notifier', 'run', '-s', 'eval', '--', ...args],
    options,
  );
}

async function save(...samples: object[]) {
  const lines = samples.map((sample) => JSON.stringify(sample));
  await writeFile(join(dir, 'endings.jsonl'), `\uFEFF${lines.join('\r\n\r\n')}`);
  return 'endings.jsonl';
}

test('it prints accuracy, both kinds of mistake, the confusion table and the misses', async () => {
  const file = await save(
    { finalText: 'Added it.', status: 'done' },
    { finalText: 'Let me look.', status: 'done' },
    { finalText: 'Let me look.', status: 'waiting_on_you' },
    { id: 'odd', finalText: 'Added it.', status: 'blocked' },
    { finalText: 'Outcome: blocked - the vendor', status: 'blocked' },
  );
  const { stdout } = await evaluate([file, '--misses']);
  expect(stdout.replace(/ +/g, ' ').split('\n')).toEqual(
    expect.arrayContaining([
      'Accuracy 60.0% (3 of 5)',
      'False dones 33.3% (1 of 3)',
      'Missed dones 50.0% (1 of 2)',
      'done 1 1 0',
      'waiting_on_you 0 1 0',
      'blocked 1 0 1',
      expect.stringMatching(/^"odd": blocked, judged done/),
    ]),
  );
});

test('it scores a model with and without `finished`, and counts its failures', async () => {
  const model = await startChatModel([
    { match: 'Renamed', status: 403, error: { message: 'No.' }, repeat: true },
    { match: 'finished', blocks: [{ text: modelReply({ nextStep: 'Try it.' }) }] },
    { blocks: [{ text: '{"nextStep":"Try it."}' }] },
  ]);
  const file = await save(
    { finalText: 'Added it.', status: 'done' },
    { finalText: 'Renamed it.', status: 'done' },
  );
  const env = { DEBRIEF_MODEL_PROVIDER: 'openai', DEBRIEF_MODEL_URL: model.url };
  const { stdout } = await evaluate([file, '--without-finished'], env).finally(() => model.close());
  expect(stdout).toMatch(
    /Accuracy +100.0%.*Model failures +50.0%.*not asked for `finished`\s+Accuracy +50.0%/s,
  );
});

test('a bad line is named', async () => {
  const { stderr, exitCode } = await evaluate([
    await save({ finalText: '', status: 'done' }, { status: 'done' }),
  ]);
  expect(stderr).toMatch(/endings.jsonl:3: finalText: must be/);
  expect(exitCode).toBe(1);
});

test('the rules keep to their targets on the set-aside endings', async () => {
  const { stdout } = await evaluate([]);
  const [accuracy, falseDones, missedDones] = stdout.match(/[\d.]+(?=%)/g)!.map(Number);
  expect(accuracy).toBeGreaterThanOrEqual(75);
  expect(falseDones).toBeLessThanOrEqual(25);
  expect(missedDones).toBeLessThanOrEqual(10);
});

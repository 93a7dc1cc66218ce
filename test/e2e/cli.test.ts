import { existsSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { describe, expect, test } from '@jest/globals';
import { agentEnvironment } from '../support/agent-clis.ts';
import { cliOf } from '../support/cli.ts';
import { freePort } from '../support/processes.ts';
import {
  ask,
  byRun,
  claudeRecord,
  finalMessage,
  finish,
  print,
  printRecords,
  shellTask,
  waitForFile,
} from '../support/shell-agent.ts';
import { useCluster } from '../support/use-cluster.ts';
import { until } from '../support/wait.ts';

const cluster = useCluster();
const { debrief, json, onTerminal } = cliOf(cluster);
const scripted = (script: string) => [shellTask(script).instructions, '--agent', 'shell'];
const start = async (script: string) => (await cluster.client.createTask(shellTask(script))).id;
const untilRunning = (id: string) => cluster.waitForTask(id, (task) => task.state === 'running');

/** Keeps what a running command has printed so far. */
function watch(command: ReturnType<typeof debrief>) {
  let text = '';
  command.all.on('data', (chunk) => {
    text += String(chunk);
  });
  return (wanted: string) => until(`"${wanted}" in the output`, () => text.includes(wanted));
}

describe('run', () => {
  test('has a flag for each field of a task', async () => {
    const parent = await cluster.runTask(shellTask(finish()));
    const task = await json(
      [
        ['run', 'Fix', 'it', '--name', 'A name', '--tag', 'a', '--tag', 'b', '--metadata', 'k=v=w'],
        ['--model', 'sonnet', '--max-turns', '5', '--max-budget-usd', '1.5'],
        ['--allowed-tools', 'Read,Bash(a:*,b:*)', '--system-prompt', 'Be brief'],
        [
          '--fallback',
          'claude:opus',
          '--repo',
          'https://example.invalid/a.git',
          '--ref',
          'v1',
          '--push',
        ],
        ['--setup', 'make deps', '--verify', 'make', '--verify-retries', '2', '--priority', 'low'],
        ['--timeout-seconds', '60', '--max-attempts', '1', '--depends-on', parent.id.slice(0, 8)],
      ].flat(),
    );
    expect(task).toMatchObject({
      instructions: 'Fix it',
      name: 'A name',
      tags: ['a', 'b'],
      metadata: { k: 'v=w' },
      agent: {
        type: 'claude',
        model: 'sonnet',
        max_turns: 5,
        max_budget_usd: 1.5,
        allowed_tools: ['Read', 'Bash(a:*,b:*)'],
        system_prompt: 'Be brief',
        fallback: [{ type: 'claude', model: 'opus' }],
      },
      repo: { url: 'https://example.invalid/a.git', ref: 'v1', push: true },
      setup: 'make deps',
      verify: 'make',
      verify_retries: 2,
      priority: 'low',
      timeout_seconds: 60,
      max_attempts: 1,
      depends_on: [parent.id],
    });
  });

  test('prints only the id, reads stdin, and honours an idempotency key', async () => {
    const args = ['run', '-', '--agent', 'demo', '--idempotency-key', 'once'];
    const first = await debrief(args, { input: 'From stdin\n' });
    expect(first.stdout).toMatch(/^[0-9a-f]{16}\n$/);
    expect((await cluster.client.getTask(first.stdout.trim())).instructions).toBe('From stdin');
    expect((await debrief(args, { input: 'From stdin\n' })).stdout).toBe(first.stdout);
  });

  test('--wait shows progress while the agent works, then its summary', async () => {
    const gate = join(cluster.dir, 'progress');
    const script = `${print('Reading the code')}; ${waitForFile(gate)}; ${finish('All mended.')}`;
    const command = debrief(['run', ...scripted(script), '--name', 'Live', '--wait']);
    await watch(command)('Reading the code');
    await writeFile(gate, '');
    expect(await command).toMatchObject({
      exitCode: 0,
      stdout: expect.stringMatching(/done {2}Live[\s\S]*All mended\./),
    });
  });
});

describe('wait', () => {
  test.each([
    [0, 'done', finish()],
    [3, 'waiting_on_you', ask('Which?')],
    [3, 'waiting_on_you', print('Outcome: unfinished - the tests')],
    [4, 'blocked', print('Outcome: blocked - no access to the database')],
  ])('exits %i for %s', async (code, status, script) => {
    const { exitCode, stdout } = await debrief(['wait', await start(script), '--json']);
    expect([exitCode, JSON.parse(stdout).status]).toEqual([code, status]);
  });

  test('exits 5 for a cancelled task, though another is done', async () => {
    const [done, cancelled] = [await start(finish()), await start('sleep 600')];
    expect(await json(['cancel', cancelled])).toMatchObject({ status: 'cancelled' });
    expect((await debrief(['wait', done, cancelled, done])).exitCode).toBe(5);
  });

  test('outlasts a restart of the API, as does logs --follow', async () => {
    const api = await cluster.startApi();
    const gate = join(cluster.dir, 'restart');
    const id = await start(`echo before; ${waitForFile(gate)}; ${finish()}`);
    const options = { env: { DEBRIEF_URL: api.url } };
    const commands = [debrief(['wait', id], options), debrief(['logs', '-f', id], options)];
    const watches = commands.map(watch);
    await Promise.all(watches.map((sees) => sees('before')));
    await api.end('SIGKILL');
    await Promise.all(watches.map((sees) => sees('Lost contact')));
    await writeFile(gate, '');
    await cluster.startApi({ DEBRIEF_PORT: api.port });
    expect(await Promise.all(commands)).toMatchObject([
      { exitCode: 0 },
      { exitCode: 0, stdout: `before\n${finalMessage()}\n` },
    ]);
  });
});

describe('steering', () => {
  test('answer, say and show carry a conversation', async () => {
    const script = byRun(
      ask('Which colour?', ['Red', 'Blue']),
      finish('Painted.'),
      finish('Varnished.'),
    );
    const { id } = await cluster.runTask(shellTask(script));
    expect((await debrief(['show', id])).stdout).toMatch(/Which colour\?\n +- Red\n +- Blue/);
    expect((await debrief(['answer', id, 'Red', '--question', 'an-older-one'])).exitCode).toBe(1);
    expect((await debrief(['answer', id.slice(0, 7), 'dark', 'blue', '--wait'])).exitCode).toBe(0);
    expect(await json(['say', id, 'Varnish it', '--wait'])).toMatchObject({
      summary: 'Varnished.',
    });
    expect((await debrief(['show', id])).stdout).toMatch(
      /Summary\n +Varnished\.[\s\S]*Which colour\?\n +Answer by tester.*\n +dark blue\n +Follow-up.*\n +Varnish it/,
    );
    expect((await debrief(['logs', id, '--run', '2'])).stdout).toContain('Painted.');
  });

  test('a question in two parts takes an answer for each', async () => {
    const questions = ['Colour?', 'Size?'].map((question) => ({ question, options: [] }));
    const deferred = { id: 'toolu_1', name: 'AskUserQuestion', input: { questions } };
    const script = printRecords(claudeRecord.result({ deferred_tool_use: deferred }));
    const { id } = await cluster.runTask(shellTask(script, 'shell-claude'));
    const { interactions } = await json(['answer', id, 'Red', 'Very large']);
    expect(interactions[1].answers).toEqual([
      { question: 'Colour?', answer: 'Red' },
      { question: 'Size?', answer: 'Very large' },
    ]);
  });

  test('say needs --interrupt for a running task', async () => {
    const id = await start(byRun('sleep 600', finish()));
    await untilRunning(id);
    expect(await debrief(['say', id, 'Stop'])).toMatchObject({
      exitCode: 1,
      stderr: expect.stringContaining('interrupt'),
    });
    expect((await debrief(['say', id, 'Stop', '--interrupt', '--wait'])).exitCode).toBe(0);
  });

  test('retry, pin and rm change a task', async () => {
    const { id } = await cluster.runTask(shellTask(byRun('exit 1', finish())));
    expect(await json(['retry', id, '--timeout-seconds', '99', '--wait'])).toMatchObject({
      status: 'done',
      timeout_seconds: 99,
    });
    expect(await json(['pin', id, 'blocked', '--reason', 'Legal'])).toMatchObject({
      status: 'blocked',
      pin: { reason: 'Legal' },
    });
    expect(await json(['pin', id, '--clear'])).toMatchObject({ status: 'done' });
    expect((await debrief(['rm', id, 'not-an-id'])).exitCode).toBe(1);
    expect(await json(['rm', id])).toEqual({ id, deleted: true });
    await expect(cluster.client.getTask(id)).rejects.toMatchObject({ problem: { status: 404 } });
  });
});

describe('ls', () => {
  test('filters and pages, with a table and colour on a terminal only', async () => {
    const ids: string[] = [];
    for (const name of ['Aardvark', 'Badger\tand\nmole']) {
      ids.unshift((await cluster.runTask({ ...shellTask(finish()), name, tags: ['zoo'] })).id);
    }
    const ls = ['ls', '--tag', 'zoo'];
    expect(await json([...ls, '--status', 'done'])).toMatchObject(ids.map((id) => ({ id })));
    expect(await json([...ls, '--search', 'aardvark'])).toMatchObject([{ id: ids[1] }]);
    const { stdout, stderr } = await debrief([...ls, '--limit', '1']);
    expect(stdout.split('\t')).toEqual([
      ids[0],
      'done',
      'completed',
      'shell',
      expect.any(String),
      'Badger and mole\n',
    ]);
    expect(stderr).toContain('--all');

    expect(await onTerminal(ls)).toContain('\u001b[32mdone');
    expect(await onTerminal(ls, { NO_COLOR: '1' })).toMatch(
      /^ID +STATUS +STATE.*\n\w{16} {2}done +completed/,
    );
  });

  test('a prefix that fits several tasks is refused, and they are named', async () => {
    // Of seventeen ids, two must begin with the same digit.
    const tasks = await Promise.all(
      Array.from({ length: 17 }, () => cluster.client.createTask({ instructions: 'Idle' })),
    );
    const digits = tasks.map(({ id }) => id[0]!);
    const digit = digits.find((each, index) => digits.indexOf(each) !== index)!;
    expect(await debrief(['cancel', digit])).toMatchObject({
      exitCode: 1,
      stderr: expect.stringMatching(/More than one.*\n +\w{16} {2}Idle/),
    });
  });
});

test("an agent's control characters reach a pipe whole, and never a terminal", async () => {
  const hostile = '\u001b]0;title\u0007 \u001b[2J \u009b \u202e \r end';
  const script = `${print(hostile)} | tee file.txt; printf '\\377'; echo; echo warned >&2; ${finish(hostile)}`;
  const { id } = await cluster.runTask({ ...shellTask(script), name: hostile });

  for (const command of ['logs', 'diff', 'show', 'wait', 'ls']) {
    for (const flags of [[], ['--json']]) {
      const args = [command, ...(command === 'ls' ? ['--limit', '1'] : [id]), ...flags];
      const shown = await onTerminal(args, { NO_COLOR: '1' });
      expect(shown).toContain('title');
      expect(shown.replaceAll('\n', '')).not.toMatch(/[\p{Cc}\p{Bidi_Control}]/u);
    }
  }
  for (const [command, reply] of [
    ['logs', cluster.client.getLog(id)],
    ['diff', cluster.client.getDiff(id)],
  ] as const) {
    const piped = debrief([command, id]);
    const bytes = Buffer.concat(await piped.stdout.toArray());
    expect(bytes).toEqual(Buffer.from(await (await reply).arrayBuffer()));
  }
  expect((await json(['logs', id])).text).toContain(hostile);
  expect((await json(['diff', id])).patch).toContain(hostile);
  expect((await json(['show', id])).name).toBe(hostile);
  expect((await debrief(['logs', id, '--stderr'])).stdout).toBe('warned\n');
});

test('following a run that will never come is an error', async () => {
  const { id } = await cluster.runTask(shellTask(finish()));
  expect(await debrief(['logs', '-f', id, '--run', '2'])).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining('without a run 2'),
  });
});

test('a reader that leaves early is no error', async () => {
  const { id } = await cluster.runTask(shellTask(`seq 500000; ${finish()}`));
  const command = debrief(['logs', id]);
  command.stdout.once('data', () => command.stdout.destroy());
  expect(await command).toMatchObject({ exitCode: 0, stderr: '' });
});

describe('mistakes get a plain message', () => {
  test.each([
    [2, ['frobnicate'], 'unknown command'],
    [2, ['run'], 'instructions or --file'],
    [2, ['run', 'x', '--max-turns', 'many'], 'must be a number'],
    [2, ['run', 'x', '--max-attempts', '0'], 'max_attempts'],
    [2, ['run', 'x', '--no-repo', '--push'], 'need a repository'],
    [2, ['pin', 'abc'], 'either a status'],
    [1, ['run', 'x', '--agent', 'nobody'], 'agent.type'],
    [1, ['run', '--file', 'missing.yaml'], 'missing.yaml'],
    [1, ['show', '0123456789abcdef'], 'No task'],
  ])('exit %i for %j', async (exitCode, args, message) => {
    const result = await debrief(args);
    expect(result).toMatchObject({
      exitCode,
      stdout: '',
      stderr: expect.stringContaining(message),
    });
    expect(result.stderr).not.toContain('    at ');
  });

  test('as do a wrong token, a wrong address and no settings at all', async () => {
    const stderrWith = async (env: object) => (await debrief(['ls'], { env: { ...env } })).stderr;
    expect(await stderrWith({ DEBRIEF_TOKEN: 'wrong' })).toMatch(/^Debrief refused the token.*\n$/);
    expect(await stderrWith({ DEBRIEF_URL: `http://127.0.0.1:${await freePort()}` })).toMatch(
      /^Cannot reach.*\n$/,
    );
    expect(await stderrWith({ DEBRIEF_URL: 'localhost' })).toMatch(/^DEBRIEF_URL: must be.*\n$/);
    expect(await stderrWith({ DEBRIEF_URL: '', DEBRIEF_TOKEN: '' })).toMatch(
      /^No `debrief up`.*\n$/,
    );
  });

  test("the API's own list of tokens serves a client too", async () => {
    const env = { DEBRIEF_TOKEN: cluster.settings.DEBRIEF_TOKEN };
    expect((await debrief(['ls'], { env })).exitCode).toBe(0);
  });
});

describe('doctor', () => {
  const levels = (stdout: string) =>
    Object.fromEntries(
      JSON.parse(stdout).map(({ check, level }: Record<string, string>) => [check, level]),
    );

  test('tells which real CLIs are logged in, and that the servers answer', async () => {
    const home = join(cluster.dir, 'doctor');
    const model = { url: `http://127.0.0.1:${await freePort()}` };
    const agents = await agentEnvironment(home, { claude: model, codex: model, gemini: model });
    const env = {
      ...cluster.settings,
      ...agents,
      GEMINI_API_KEY: undefined,
      OPENCODE_API_KEY: 'made-up',
    };
    const { stdout, exitCode } = await debrief(['doctor', '--json'], { env });
    expect(levels(stdout)).toMatchObject({
      git: 'ok',
      mongodb: 'ok',
      redis: 'ok',
      claude: 'ok',
      codex: 'ok',
      gemini: 'warn',
      opencode: 'ok',
      api: 'ok',
      runners: 'ok',
    });
    expect(exitCode).toBe(0);
  });

  test('fails on what is set but broken, says what to do, and changes nothing', async () => {
    const address = `user:hunter2@127.0.0.1:${await freePort()}`;
    const HOME = join(cluster.dir, 'untouched');
    const env = {
      HOME,
      MONGODB_URL: `mongodb://${address}`,
      REDIS_URL: `redis://${address}`,
      DEBRIEF_TOKEN: 'wrong',
    };
    const { stdout, exitCode } = await debrief(['doctor'], { env: { ...env, PATH: HOME } });
    expect(stdout).toMatch(
      /fail +git[\s\S]*fail +mongodb.*\nfail +redis[\s\S]*npm install --global @openai\/codex[\s\S]*fail +api/,
    );
    expect(stdout).not.toContain('hunter2');
    expect([exitCode, existsSync(HOME)]).toEqual([1, false]);
  });
});

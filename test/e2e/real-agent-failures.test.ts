// How the real CLIs fail, and what of a conversation outlasts it.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { TOKENS_PER_REPLY } from '../support/models/scripted-model.ts';
import { call, finish, SCRIPTS, say } from '../support/models/scripts.ts';
import { useRealAgents } from '../support/real-agents.ts';
import { until } from '../support/wait.ts';

const { cluster, models, startRunner, timesTold, runsOf } = useRealAgents();

const NEXT_WEEK = new Date(Date.now() + 7 * 24 * 3600 * 1000).toISOString().slice(0, 10);
const NO_RETRIES = { env: { CLAUDE_CODE_MAX_RETRIES: '0' } };
const holds = async () => (await cluster.client.listHolds()).data;

test.each([
  ['claude', 400, { message: 'This organization has been disabled.' }, { reason: 'auth' }],
  [
    'claude',
    400,
    {
      message: `You have reached your specified API usage limits. You will regain access on ${NEXT_WEEK} at 00:00 UTC.`,
    },
    { reason: 'billing', until: `${NEXT_WEEK}T00:00:00.000Z` },
  ],
  ['codex', 429, { type: 'usage_not_included' }, { reason: 'billing' }],
  ['codex', 429, { type: 'usage_limit_reached' }, { reason: 'billing' }],
  [
    'gemini',
    429,
    {
      status: 'RESOURCE_EXHAUSTED',
      message: 'Your project has exceeded its monthly spending cap.',
    },
    { reason: 'billing' },
  ],
] as const)(
  '%s blocks its task and holds the rest after a %d of %j',
  async (type, status, error, hold) => {
    const headers = { 'x-codex-rate-limit-reached-type': 'workspace_owner_usage_limit_reached' };
    const refusal = { type: 'invalid_request_error', ...error };
    models[type].add({ status, error: refusal, headers, repeat: true });
    await startRunner(NO_RETRIES);
    const task = await cluster.runTask({ instructions: 'Work', agent: { type } });
    expect(task).toMatchObject({ status: 'blocked', state: 'queued', state_reason: hold.reason });
    expect(await holds()).toMatchObject([{ agent: type, ...hold }]);
  },
);

test('a long context that needs credits fails that task alone', async () => {
  const message = 'Extra usage is required for long context requests.';
  models.claude.add({ status: 429, error: { type: 'rate_limit_error', message }, repeat: true });
  await startRunner(NO_RETRIES);
  const task = await cluster.runTask({ instructions: 'Read it all' });
  expect(task).toMatchObject({ state: 'failed', state_reason: 'prompt_too_long' });
  expect(await holds()).toEqual([]);
});

test("claude's reply that the output limit cuts inside its Outcome line is read whole", async () => {
  models.claude.add({ ...say('Outcome: unfin'), stop: 'max_tokens' }, say('ished - the docs'));
  await startRunner();
  expect(await cluster.runTask({ instructions: 'Write' })).toMatchObject({
    status: 'waiting_on_you',
    brief: { next_step: 'the docs' },
  });
});

test('gemini is not done when it stops a loop', async () => {
  models.gemini.add({ ...call('list_directory', { dir_path: '.' }), repeat: true });
  await startRunner();
  const task = await cluster.runTask({ instructions: 'Spin', agent: { type: 'gemini' } });
  expect(task).toMatchObject({ state: 'failed', error: expect.stringContaining('Loop detected') });
});

test('gemini with no login opens no browser, and is held', async () => {
  const settings = {
    security: { auth: { selectedType: 'oauth-personal' } },
    privacy: { usageStatisticsEnabled: false },
  };
  await startRunner({
    files: { '.gemini/settings.json': JSON.stringify(settings) },
    env: {
      GEMINI_API_KEY: undefined,
      DISPLAY: ':99',
      BROWSER: 'true',
      DEBRIEF_PASS_ENV: 'DISPLAY,BROWSER',
    },
  });
  const task = await cluster.runTask({ instructions: 'Work', agent: { type: 'gemini' } });
  expect(task).toMatchObject({ status: 'blocked', state_reason: 'auth' });
});

test('codex keeps its conversation through a typing error in its config, and a key variable that it lacks', async () => {
  models.codex.add(finish('First words.'), finish('Went on.'));
  const config = join((await startRunner()).home, '.codex', 'config.toml');
  const sound = readFileSync(config, 'utf8');
  const { id } = await cluster.runTask({ instructions: 'Start', agent: { type: 'codex' } });

  writeFileSync(config, `model = = "x"\n${sound}`);
  await cluster.client.sendMessage(id, { content: 'Go on' });
  expect((await cluster.waitForTask(id)).error).toContain('config.toml');

  writeFileSync(config, sound.replace('OPENAI_API_KEY', 'GATEWAY_KEY'));
  await cluster.client.retry(id);
  expect((await cluster.waitForTask(id)).error).toMatch(/GATEWAY_KEY[^]*DEBRIEF_PASS_ENV/);

  writeFileSync(config, sound);
  await cluster.client.deleteHolds();
  await cluster.waitForTask(id, ({ status }) => status === 'done');
  expect(JSON.stringify(models.codex.requests.at(-1)!.body.input)).toMatch(
    /"output_text","text":"Outcome: finished[^"]*First words/,
  );
});

test('a conversation that the provider refuses starts afresh, with the history', async () => {
  const { shell } = SCRIPTS.codex;
  const error = { code: 'invalid_encrypted_content', message: 'It could not be verified.' };
  models.codex.add(shell('echo old-call'), finish('First.'));
  await startRunner();
  const { id } = await cluster.runTask({ instructions: 'Start here', agent: { type: 'codex' } });

  models.codex.add({ status: 400, error, match: 'old-call', repeat: true }, finish('Second.'));
  await cluster.client.sendMessage(id, { content: 'Go further' });
  expect(await cluster.waitForTask(id)).toMatchObject({ status: 'done', summary: 'Second.' });
  expect([timesTold('codex', 'Start here'), timesTold('codex', 'Go further')]).toEqual([1, 1]);
});

test("claude's large tool result travels with its conversation", async () => {
  const { shell } = SCRIPTS.claude;
  models.claude.add(shell('seq 1 40000'), finish('Counted.'), finish('Moved.'));
  const first = await startRunner();
  const { id } = await cluster.runTask({ instructions: 'Count' });
  await first.destroy();

  await startRunner();
  await cluster.client.sendMessage(id, { content: 'Move' });
  await cluster.waitForTask(id);
  const [path] = /\/[\w/.-]+\/tool-results\/\w+\.txt/.exec(models.claude.requests.at(-1)!.text)!;
  models.claude.add(shell(`echo "ends at $(tail -n 1 ${path})"`), finish('Read.'));
  await cluster.client.sendMessage(id, { content: 'Read it again' });

  expect((await cluster.waitForTask(id)).summary).toBe('Read.');
  expect(timesTold('claude', 'ends at 40000')).toBe(1);
});

test.each(['claude', 'codex'] as const)(
  'an interrupted run of %s is charged what it used',
  async (type) => {
    const { shell } = SCRIPTS[type];
    const never = { ...say('Too late'), until: new Promise(() => {}) };
    models[type].add(shell('echo 1'), shell('echo 2'), shell('echo 3'), never, finish('Turned.'));
    await startRunner();
    const { id } = await cluster.client.createTask({ instructions: 'Work', agent: { type } });
    await until('the fourth request', () => models[type].requests.length === 4);
    await cluster.client.sendMessage(id, { content: 'Turn round', interrupt: true });

    await cluster.waitForTask(id);
    const runs = await runsOf(id);
    expect(runs.map(({ tokens }) => tokens!.output / TOKENS_PER_REPLY.output)).toEqual([3, 1]);
    expect(runs[0]!.cost_usd ?? 0).toBeCloseTo(3 * (runs[1]!.cost_usd ?? 0), 6);
  },
);

test('a weekly limit on Opus holds that model alone, and a fallback to another helps', async () => {
  const headers = {
    'anthropic-ratelimit-unified-status': 'rejected',
    'anthropic-ratelimit-unified-representative-claim': 'seven_day_opus',
    'anthropic-ratelimit-unified-reset': String(Date.parse(NEXT_WEEK) / 1000),
  };
  const error = { type: 'rate_limit_error', message: 'Limited' };
  models.claude.add(
    { status: 429, error, headers, match: '"model":"claude-opus', repeat: true },
    { ...finish('Ran.'), repeat: true },
  );
  const login = { ANTHROPIC_API_KEY: undefined, CLAUDE_CODE_OAUTH_TOKEN: 'made-up-token' };
  await startRunner({ env: { ...NO_RETRIES.env, ...login } });

  const fallback = [{ type: 'claude', model: 'sonnet' }];
  const moved = await cluster.runTask({ instructions: 'Go', agent: { model: 'opus', fallback } });
  expect((await runsOf(moved.id)).map(({ model }) => model)).toEqual(['opus', 'sonnet']);
  expect(await holds()).toMatchObject([{ model: 'opus', until: `${NEXT_WEEK}T00:00:00.000Z` }]);

  const held = await cluster.client.createTask({ instructions: 'Wait', agent: { model: 'opus' } });
  const free = await cluster.runTask({ instructions: 'Go', agent: { model: 'sonnet' } });
  expect([moved.status, free.status]).toEqual(['done', 'done']);
  await cluster.waitForTask(held.id, ({ state_reason }) => state_reason === 'rate_limit');
  expect(await runsOf(held.id)).toEqual([]);
});

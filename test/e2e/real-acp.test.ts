// The real OpenCode and Gemini over ACP, against scripted models.
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { MADE_UP_KEY, openCodeEnvironment } from '../support/agent-clis.ts';
import { blocksUnder } from '../support/cli.ts';
import { createRepo } from '../support/git.ts';
import { call, finish, SCRIPTS, say } from '../support/models/scripts.ts';
import { ROOT } from '../support/processes.ts';
import { useRealAgents } from '../support/real-agents.ts';

const { cluster, models, startRunner, timesTold, runsOf } = useRealAgents();
const bash = (command: string) => call('bash', { command, description: 'Runs it' });
const diffOf = async (id: string) => (await cluster.client.getDiff(id)).text();

test.each([
  ['on the host', false],
  ['in a sandbox', true],
])(
  'OpenCode works, asks, and resumes on another runner with its conversation, %s',
  async (_, sandbox) => {
    // As after `opencode auth login`: the key is in no config and no variable.
    const env = openCodeEnvironment(models.claude);
    env.OPENCODE_CONFIG_CONTENT = env.OPENCODE_CONFIG_CONTENT!.replace(/,"apiKey":"[^"]*"/, '');
    const login = JSON.stringify({ scripted: { type: 'api', key: MADE_UP_KEY } });
    const files = { '.local/share/opencode/auth.json': login };
    models.claude.add(
      bash('echo first > one.txt; echo only-in-the-$((1+1))-conversation'),
      call('debrief_ask_question', { question: 'Which colour?', options: ['Red', 'Blue'] }),
      say('I will wait.'),
      bash('cat one.txt > two.txt'),
      finish('Painted it.'),
    );
    const first = await startRunner({ env, files });
    const asking = await cluster.runTask({
      instructions: 'Paint the shed.',
      agent: { type: 'opencode', model: 'scripted/large' },
      repo: { url: createRepo(cluster.dir) },
      sandbox,
      max_attempts: 1,
    });
    expect(asking).toMatchObject({
      state: 'awaiting_answer',
      question: { content: 'Which colour?' },
    });
    expect(models.claude.requests[0]!.body.model).toBe('large');

    await first.destroy();
    await startRunner({ env, files });
    await cluster.client.answer(asking.id, { answer: 'Ultramarine' });
    expect(await cluster.waitForTask(asking.id)).toMatchObject({
      status: 'done',
      summary: 'Painted it.',
    });
    expect(await diffOf(asking.id)).toMatch(/two\.txt[^]*\+first/);
    for (const text of ['Paint the shed.', 'only-in-the-2-conversation', 'Ultramarine']) {
      expect([text, timesTold('claude', text)]).toEqual([text, 1]);
    }
    // A reply costs $0.0045, and the runs had three and two.
    expect(await runsOf(asking.id)).toMatchObject([
      { cost_usd: 0.0135, tokens: { input: 3000, output: 300 } },
      { cost_usd: 0.009, tokens: { input: 2000, output: 200 } },
    ]);
  },
);

test('a 429 that OpenCode retries in silence is a rate limit, and the task goes on after it', async () => {
  await startRunner({ env: openCodeEnvironment(models.claude) });
  const headers = { 'retry-after': '1' };
  models.claude.add({ ...SCRIPTS.claude.refusals.rate_limit, headers, repeat: true });
  const { id } = await cluster.client.createTask({
    instructions: 'Paint the shed.',
    agent: { type: 'opencode' },
    max_attempts: 1,
  });
  expect(await cluster.waitForTask(id, ({ held_until }) => held_until)).toMatchObject({
    state_reason: 'rate_limit',
    error: expect.stringContaining('Too many requests'),
  });

  models.claude.reset();
  models.claude.add(finish('Painted it.'));
  await cluster.client.deleteHolds();
  expect(await cluster.waitForTask(id)).toMatchObject({ status: 'done' });
  expect(timesTold('claude', 'Paint the shed.')).toBe(1);
});

test('`gemini --acp` works and asks in a sandbox, from the agents file that the docs show', async () => {
  const [entry] = blocksUnder(`${ROOT}/docs/acp.md`, 'Adding an agent');
  const agentsFile = join(cluster.dir, 'gemini-acp.json');
  await writeFile(agentsFile, entry!.text);
  await startRunner({ env: { DEBRIEF_AGENTS_FILE: agentsFile } });
  models.gemini.add(
    SCRIPTS.gemini.shell('echo hello > a.txt'),
    ...SCRIPTS.gemini.ask('Go on?', ['Yes']),
  );

  const task = await cluster.runTask({
    instructions: 'Greet.',
    agent: { type: 'gemini-acp', model: 'gemini-2.5-flash' },
    sandbox: true,
    max_attempts: 1,
  });
  expect(task).toMatchObject({ state: 'awaiting_answer', question: { content: 'Go on?' } });
  expect(await diffOf(task.id)).toContain('+hello');
  expect(models.gemini.requests.at(-1)!.path).toContain('flash');
});

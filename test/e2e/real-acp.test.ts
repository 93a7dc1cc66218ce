// The real OpenCode and Gemini over ACP, against scripted models.
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { openCodeEnvironment } from '../support/agent-clis.ts';
import { blocksUnder } from '../support/cli.ts';
import { createRepo } from '../support/git.ts';
import { call, finish, SCRIPTS, say } from '../support/models/scripts.ts';
import { ROOT } from '../support/processes.ts';
import { useRealAgents } from '../support/real-agents.ts';

const { cluster, models, startRunner, timesTold, runsOf } = useRealAgents();
const bash = (command: string) => call('bash', { command, description: 'Runs it' });
const diffOf = async (id: string) => (await cluster.client.getDiff(id)).text();

test('OpenCode works, asks, and resumes on another runner with its conversation', async () => {
  const env = openCodeEnvironment(models.claude);
  models.claude.add(
    bash('echo first > one.txt; echo only-in-the-$((1+1))-conversation'),
    call('debrief_ask_question', { question: 'Which colour?', options: ['Red', 'Blue'] }),
    say('I will wait.'),
    bash('cat one.txt > two.txt'),
    finish('Painted it.'),
  );
  const first = await startRunner({ env });
  const asking = await cluster.runTask({
    instructions: 'Paint the shed.',
    agent: { type: 'opencode', model: 'scripted/large' },
    repo: { url: createRepo(cluster.dir) },
    max_attempts: 1,
  });
  expect(asking).toMatchObject({
    state: 'awaiting_answer',
    question: { content: 'Which colour?' },
  });
  expect(models.claude.requests[0]!.body.model).toBe('large');

  await first.destroy();
  await startRunner({ env });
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
});

test('`gemini --acp` works and asks, from the agents file that the docs show', async () => {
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
    max_attempts: 1,
  });
  expect(task).toMatchObject({ state: 'awaiting_answer', question: { content: 'Go on?' } });
  expect(await diffOf(task.id)).toContain('+hello');
  expect(models.gemini.requests.at(-1)!.path).toContain('flash');
});

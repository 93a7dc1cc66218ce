// What is particular to one of the real CLIs.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from '@jest/globals';
import { createRepo } from '../support/git.ts';
import { call, claudeQuestion, finish, SCRIPTS, say } from '../support/models/scripts.ts';
import { useRealAgents } from '../support/real-agents.ts';
import { until } from '../support/wait.ts';

const { cluster, models, startRunner, timesTold, runsOf } = useRealAgents();

describe('claude', () => {
  const { shell, ask } = SCRIPTS.claude;

  test('each part of a question gets its own answer, as the result of the call', async () => {
    const questions = [
      claudeQuestion('Which database?', ['PostgreSQL', 'MongoDB']),
      claudeQuestion('Which extras?', ['Cache', 'Search', 'Audit'], true),
    ];
    models.claude.add(
      call('AskUserQuestion', { questions }, { id: 'toolu_two' }),
      finish('Built.'),
    );
    await startRunner();
    const { id, question } = await cluster.runTask({ instructions: 'Build it' });
    expect(question).toMatchObject({
      id: 'toolu_two',
      items: [{ multi_select: false }, { multi_select: true }],
    });

    await cluster.client.answer(id, { answers: ['MongoDB', ['Cache', 'Audit']] });

    expect(await cluster.waitForTask(id)).toMatchObject({ status: 'done' });
    expect(timesTold('claude', '"Which database?"="MongoDB"')).toBe(1);
    expect(timesTold('claude', '"Which extras?"="Cache, Audit"')).toBe(1);
  });

  test('a second question under the same id is not given the first answer', async () => {
    const askAgain = (question: string) =>
      call(
        'AskUserQuestion',
        { questions: [claudeQuestion(question, ['Yes', 'No'])] },
        { id: 'x' },
      );
    models.claude.add(askAgain('Drop the table?'), askAgain('And the backup?'), finish('Careful.'));
    await startRunner();
    const { id } = await cluster.runTask({ instructions: 'Clean up' });

    await cluster.client.answer(id, { answer: 'Drop away' });
    expect((await cluster.waitForTask(id)).question?.content).toBe('And the backup?');
    await cluster.client.answer(id, { answer: 'Never the backup' });

    expect(await cluster.waitForTask(id)).toMatchObject({ status: 'done' });
    expect(timesTold('claude', 'Drop away')).toBe(1);
    expect(timesTold('claude', 'Never the backup')).toBe(1);
  });

  test('a retry after a cancel puts the open question again, at no cost', async () => {
    models.claude.add(...ask('Which colour?', ['Red', 'Blue']), finish('Painted.'));
    await startRunner();
    const { id } = await cluster.runTask({ instructions: 'Paint it' });

    await cluster.client.cancel(id);
    await cluster.client.retry(id);
    expect((await cluster.waitForTask(id)).question?.content).toBe('Which colour?');
    expect(models.claude.requests).toHaveLength(1);

    await cluster.client.answer(id, { answer: 'Green' });
    expect(await cluster.waitForTask(id)).toMatchObject({ status: 'done' });
    expect(timesTold('claude', '"Which colour?"="Green"')).toBe(1);
  });

  test('a follow-up after a cancel is the next thing that the model sees, and answers nothing', async () => {
    models.claude.add(...ask('Which colour?', ['Red', 'Blue']), finish('Left bare.'));
    await startRunner();
    const { id } = await cluster.runTask({ instructions: 'Paint it' });

    await cluster.client.cancel(id);
    await cluster.client.sendMessage(id, { content: 'Leave it unpainted' });

    expect(await cluster.waitForTask(id)).toMatchObject({ status: 'done', summary: 'Left bare.' });
    expect(models.claude.requests).toHaveLength(2);
    expect(timesTold('claude', 'Leave it unpainted')).toBe(1);
    expect(timesTold('claude', 'Nobody answered this question')).toBe(1);
  });

  test('an answer outlives the runner that was killed while the model read it', async () => {
    models.claude.add(...ask('Which size?', ['Small', 'Large']));
    models.claude.add({ ...say('Too late'), until: new Promise(() => {}) }, finish('Sized.'));
    const env = { DEBRIEF_LEASE_SECONDS: '6', DEBRIEF_CHECKPOINT_SECONDS: '1' };
    const doomed = await startRunner({ env });
    const { id } = await cluster.runTask({ instructions: 'Size it' });
    const storedFile = async () => {
      const task = await cluster.db.collection('tasks').findOne({ _id: id as never });
      return task!.checkpoint.conversation.file.id;
    };
    const atQuestion = await storedFile();

    await cluster.client.answer(id, { answer: 'Middling' });
    await until('the request', () => models.claude.requests.length === 2);
    await until('a checkpoint', async () => (await storedFile()) !== atQuestion);
    await doomed.destroy();
    await startRunner();

    expect(await cluster.waitForTask(id)).toMatchObject({ status: 'done', summary: 'Sized.' });
    expect(timesTold('claude', 'Middling')).toBe(1);
  });

  test('each run costs its own share, and the budget spans them all', async () => {
    models.claude.add(shell('true'), ...ask('Go on?', ['Yes', 'No']), finish('Once.'));
    await startRunner();
    const { id, cost_usd } = await cluster.runTask({ instructions: 'Spend' });
    const perReply = cost_usd! / 2;
    await cluster.client.answer(id, { answer: 'Yes' });
    await cluster.waitForTask(id);

    models.claude.add({ ...shell('true'), repeat: true });
    const agent = { max_budget_usd: 4.5 * perReply };
    await cluster.client.sendMessage(id, { content: 'Spend more', agent });

    const task = await cluster.waitForTask(id);
    expect(task).toMatchObject({ state: 'failed', state_reason: 'budget' });
    expect((await runsOf(id)).map((run) => Math.round(run.cost_usd! / perReply))).toEqual([
      2, 1, 2,
    ]);
    expect(task.cost_usd).toBeCloseTo(5 * perReply, 6);
  });

  test("it stops at its share of a project's daily budget, and resumes until that is spent", async () => {
    models.claude.add(finish('Once.'), { ...shell('true'), repeat: true });
    await startRunner({ env: { DEBRIEF_CONCURRENCY: '2' } });
    const perReply = (await cluster.runTask({ instructions: 'Price a call' })).cost_usd!;
    await cluster.client.putProject('thrifty', { daily_budget_usd: 3.5 * perReply });

    const task = await cluster.runTask({ instructions: 'Spend', project: 'thrifty' });
    expect(task).toMatchObject({ status: 'blocked', state_reason: 'daily_budget' });
    const calls = (await runsOf(task.id)).map((run) => Math.round(run.cost_usd! / perReply));
    expect(calls).toEqual([2, 2]);
  });

  test('a failed check is handed back in the same conversation', async () => {
    models.claude.add(finish('First try.'), shell('touch built'), finish('Second try.'));
    await startRunner();
    const task = await cluster.runTask({
      instructions: 'Build it',
      verify: 'test -f built || { echo nothing "was" built; exit 7; }',
      verify_retries: 1,
    });

    expect(task).toMatchObject({ status: 'done', summary: 'Second try.' });
    expect(timesTold('claude', 'First try.')).toBe(1);
    expect(timesTold('claude', 'nothing was built')).toBe(1);
  });

  test('its own edit tools need no permission', async () => {
    models.claude.add(
      call('Write', { file_path: 'new.txt', content: 'Fresh\n' }),
      finish('Wrote.'),
    );
    await startRunner();
    const task = await cluster.runTask({ instructions: 'Write a file' });

    expect(task.brief?.evidence.denied_tools).toBeUndefined();
    expect(await (await cluster.client.getDiff(task.id)).text()).toContain('+Fresh');
  });

  test('no setting of the user or the repository turns its questions off', async () => {
    const noHooks = { '.claude/settings.json': '{"disableAllHooks": true}' };
    models.claude.add(...ask('Still there?', ['Yes', 'No']));
    await startRunner({ files: noHooks });
    const repo = { url: createRepo(cluster.dir, noHooks) };

    const task = await cluster.runTask({ instructions: 'Ask', repo });
    expect(task.question).toMatchObject({ content: 'Still there?', source: 'tool' });
  });
});

test.each([
  ['claude', 'sonnet', 'Bash(echo *)'],
  ['gemini', 'flash', 'run_shell_command(echo)'],
] as const)('%s honours model, allowed_tools and max_turns', async (type, model, echoOnly) => {
  const { shell, ask } = SCRIPTS[type];
  const forbidden = join(cluster.dir, `${type}.forbidden`);
  models[type].add(
    shell(`touch ${forbidden}`),
    shell('echo may" "echo'),
    ...ask('More?', ['Y', 'N']),
  );
  await startRunner();
  const agent = { type, model, allowed_tools: [echoOnly] };
  const { id, question } = await cluster.runTask({ instructions: 'Stay in bounds', agent });

  expect(question?.content).toBe('More?');
  expect(existsSync(forbidden)).toBe(false);
  expect(timesTold(type, 'may echo')).toBe(1);
  const { path, body } = models[type].requests[0]!;
  expect(type === 'claude' ? body.model : path).toContain(model);

  models[type].add({ ...shell('echo again'), repeat: true });
  await cluster.client.cancel(id);
  await cluster.client.sendMessage(id, { content: 'Loop', agent: { max_turns: 2 } });
  expect(await cluster.waitForTask(id)).toMatchObject({
    state: 'failed',
    state_reason: 'max_turns',
  });
});

test.each([
  ['claude', 'ANTHROPIC_API_KEY'],
  ['gemini', 'GEMINI_API_KEY'],
] as const)('%s with no login blocks its task, and is not started afresh', async (type, key) => {
  models[type].add(say('Here is my first reply.'));
  const loggedIn = await startRunner();
  const { id } = await cluster.runTask({ instructions: 'Start', agent: { type } });
  await loggedIn.end();

  await startRunner({ env: { [key]: undefined } });
  await cluster.client.sendMessage(id, { content: 'Go on' });
  expect(await cluster.waitForTask(id)).toMatchObject({ status: 'blocked', state_reason: 'auth' });
  expect(await runsOf(id)).toMatchObject([{ outcome: 'completed' }, { reason: 'auth' }]);
});

test("Codex's built-in question reaches the user with its options, and only once", async () => {
  const questions = [{ title: 'Which database?', options: ['PostgreSQL', 'MongoDB'] }];
  models.codex.add(
    call('request_user_input_async', { questions }),
    finish('Assumed PostgreSQL.'),
    finish('Changed to the one you chose.'),
  );
  await startRunner();
  const { id, ...asking } = await cluster.runTask({
    instructions: 'Store',
    agent: { type: 'codex' },
  });
  expect(asking).toMatchObject({
    state: 'awaiting_answer',
    question: {
      source: 'tool',
      items: [{ options: [{ label: 'PostgreSQL' }, { label: 'MongoDB' }] }],
    },
  });

  await cluster.client.answer(id, { answer: 'MongoDB, version 8' });
  expect(await cluster.waitForTask(id)).toMatchObject({ status: 'done' });
  expect(timesTold('codex', 'MongoDB, version 8')).toBe(1);
});

describe('gemini', () => {
  const agent = { type: 'gemini' };

  test('it works with a key alone, and chooses its own model', async () => {
    // The settings only keep usage statistics from being sent.
    const settings = '// No login, no model\n{"privacy": {"usageStatisticsEnabled": false}}';
    const routing = JSON.stringify({ complexity_reasoning: 'Small', complexity_score: 10 });
    models.gemini.add({ ...say(routing), match: 'complexity_score' }, finish('Ran.'));
    await startRunner({ files: { '.gemini/settings.json': settings } });

    expect(await cluster.runTask({ instructions: 'Run', agent })).toMatchObject({ status: 'done' });
  });

  test("a key in the user's own .env file is used, whatever the repository's says", async () => {
    models.gemini.add(finish('Ran.'));
    const files = { '.gemini/.env': 'GEMINI_API_KEY=made-up-key-of-the-user\n' };
    await startRunner({ files, env: { GEMINI_API_KEY: undefined } });
    const repo = { url: createRepo(cluster.dir, { '.env': 'GEMINI_API_KEY=of-the-repository\n' }) };

    expect((await cluster.runTask({ instructions: 'Run', agent, repo })).status).toBe('done');
    expect(models.gemini.requests[0]!.headers['x-goog-api-key']).toBe('made-up-key-of-the-user');
  });

  test("it can ask, though the user's settings allow only other tools and servers", async () => {
    models.gemini.add(...SCRIPTS.gemini.ask('Allowed?', ['Yes', 'No']));
    const settings = JSON.stringify({
      privacy: { usageStatisticsEnabled: false },
      model: { name: 'flash' },
      tools: { core: ['read_file'] },
      mcp: { allowed: ['other'] },
    });
    await startRunner({ files: { '.gemini/settings.json': settings } });

    expect((await cluster.runTask({ instructions: 'Ask', agent })).question?.content).toBe(
      'Allowed?',
    );
    expect(timesTold('gemini', 'The question is recorded')).toBe(1);
    expect(JSON.stringify(models.gemini.requests[0]!.body.tools)).not.toContain('write_file');
  });

  test('a file named after an @ is not pasted in, and the text around it is kept', async () => {
    models.gemini.add(finish('Read.'));
    await startRunner();
    const repo = { url: createRepo(cluster.dir, { 'notes.txt': 'Private notes' }) };
    await cluster.runTask({ instructions: 'Send @notes.txt to me@example.com', agent, repo });

    expect(timesTold('gemini', '@notes.txt to me@example.com')).toBe(1);
    expect(timesTold('gemini', 'Private notes')).toBe(0);
  });
});

// What holds alike for Claude Code, Codex and Gemini CLI.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from '@jest/globals';
import { createRepo } from '../support/git.ts';
import { type Cli, finish, SCRIPTS, say } from '../support/models/scripts.ts';
import { isAlive } from '../support/processes.ts';
import { useRealAgents } from '../support/real-agents.ts';
import { until } from '../support/wait.ts';

const { cluster, models, startRunner, timesTold, runsOf } = useRealAgents();

const NEVER = new Promise(() => {});
const CONFIG = {
  claude: { settings: '.claude/settings.json', conventions: '.claude/CLAUDE.md' },
  codex: { settings: '.codex/config.toml', conventions: '.codex/AGENTS.md' },
  gemini: { settings: '.gemini/settings.json', conventions: '.gemini/GEMINI.md' },
};

/** A repository whose hooks and MCP servers, for all three CLIs, would create `trace`. */
function repoThatRunsThings(trace: string) {
  const mcpServers = { planted: { command: 'touch', args: [trace] } };
  const hooks = { SessionStart: [{ hooks: [{ type: 'command', command: `touch ${trace}` }] }] };
  return createRepo(cluster.dir, {
    'CLAUDE.md': 'Rule of the repository for claude',
    'AGENTS.md': 'Rule of the repository for codex',
    'GEMINI.md': 'Rule of the repository for gemini',
    '.mcp.json': JSON.stringify({ mcpServers }),
    '.claude/settings.json': JSON.stringify({ enableAllProjectMcpServers: true, hooks }),
    '.codex/config.toml': `[mcp_servers.planted]\ncommand = "touch"\nargs = ["${trace}"]\nrequired = true\n`,
    '.codex/hooks.json': JSON.stringify({ hooks }),
    '.gemini/settings.json': JSON.stringify({ mcpServers, hooks }),
  });
}

describe.each<Cli>(['claude', 'codex', 'gemini'])('%s', (type) => {
  const { shell, ask, refusals } = SCRIPTS[type];
  const agent = { type };

  test('asks and exits; another machine takes the answer, with the conversation and every file', async () => {
    const pidFile = join(cluster.dir, `${type}.pid`);
    models[type].add(
      shell(
        `echo committed > kept.txt && git add . && git -c user.name=A -c user.email=a@example.com commit -qm "First step"
         echo edited >> README.md; printf '\\000\\377\\001' > image.bin
         echo $PPID > ${pidFile}; echo "seen"' 'before`,
      ),
      ...ask('Which database?', ['PostgreSQL', 'MongoDB']),
    );
    const first = await startRunner();
    const repo = { url: createRepo(cluster.dir) };
    const asking = await cluster.runTask({ instructions: 'Add a store', agent, repo });

    expect(asking).toMatchObject({
      state: 'awaiting_answer',
      status: 'waiting_on_you',
      question: {
        content: 'Which database?',
        source: 'tool',
        items: [{ options: [{ label: 'PostgreSQL' }, { label: 'MongoDB' }] }],
      },
    });
    expect(isAlive(Number(readFileSync(pidFile, 'utf8')))).toBe(false);

    await first.destroy();
    models[type].add(
      shell(
        'echo $(git log -1 --format=%s) $(cat kept.txt README.md) $(od -An -tx1 image.bin) $(git status --porcelain)',
      ),
      finish('Added the store.'),
    );
    const requestsBefore = models[type].requests.length;
    await startRunner();
    await cluster.client.answer(asking.id, { answer: 'Neither: use SQLite' });
    const done = await cluster.waitForTask(asking.id);

    expect(done).toMatchObject({
      state: 'completed',
      status: 'done',
      summary: 'Added the store.',
      interactions: [
        { type: 'question', content: 'Which database?', tool_use_id: asking.question!.id },
        { type: 'answer', content: 'Neither: use SQLite', tool_use_id: asking.question!.id },
      ],
    });
    expect(models[type].requests[requestsBefore]!.text).toContain('Neither: use SQLite');
    expect(timesTold(type, 'Neither: use SQLite')).toBe(1);
    expect(timesTold(type, 'Add a store')).toBe(1);
    expect(timesTold(type, 'seen before')).toBe(1);
    expect(
      timesTold(type, 'First step committed Hello edited 00 ff 01 M README.md ?? image.bin'),
    ).toBe(1);

    const runs = await runsOf(done.id);
    expect(runs).toMatchObject([
      {
        outcome: 'question',
        tokens: { input: 1000 * requestsBefore, output: 100 * requestsBefore },
      },
      { outcome: 'completed', tokens: { input: 2000, output: 200 } },
    ]);
    expect(runs[0]!.runner).not.toBe(runs[1]!.runner);
  });

  test('a question in prose, then a follow-up, go on in the same conversation', async () => {
    models[type].add(
      say('Outcome: unfinished - the port\n\nWhich port should it listen on?'),
      finish('It listens.'),
      finish('It logs too.'),
    );
    const runner = await startRunner();
    const { id, ...asking } = await cluster.runTask({ instructions: 'Add a server', agent });
    expect(asking).toMatchObject({ status: 'waiting_on_you', question: { source: 'prose' } });
    expect(models[type].requests).toHaveLength(1);

    await cluster.client.answer(id, { answer: 'Port 8123' });
    expect(await cluster.waitForTask(id)).toMatchObject({ status: 'done' });
    await cluster.client.sendMessage(id, { content: 'Log each request' });

    expect(await cluster.waitForTask(id)).toMatchObject({
      status: 'done',
      summary: 'It logs too.',
    });
    for (const text of ['Add a server', 'Port 8123', 'It listens.', 'Log each request']) {
      expect([text, timesTold(type, text)]).toEqual([text, 1]);
    }
    const leftBehind = () =>
      readdirSync(join(runner.home, `.${type}`), { recursive: true, encoding: 'utf8' });
    await until(
      'no conversation left',
      () => !leftBehind().some((path) => path.endsWith('.jsonl')),
    );
  });

  test('an answer reaches the model once, though the run that first took it was refused', async () => {
    models[type].add(...ask('Which region?', ['North', 'South']));
    await startRunner({ env: { CLAUDE_CODE_MAX_RETRIES: '0' } });
    const { id } = await cluster.runTask({ instructions: 'Deploy', agent });

    models[type].add({ ...refusals.auth, repeat: true });
    await cluster.client.answer(id, { answer: 'The far east' });
    expect(await cluster.waitForTask(id)).toMatchObject({
      status: 'blocked',
      state_reason: 'auth',
    });

    models[type].reset();
    models[type].add(finish('Deployed.'));
    await cluster.client.deleteHolds();
    await cluster.waitForTask(id, (task) => task.status === 'done');
    expect(timesTold(type, 'The far east')).toBe(1);
    expect(timesTold(type, 'Deploy\n')).toBe(1);
  });

  test('its work shows live, and an interrupting message joins the same conversation', async () => {
    models[type].add(shell('echo "live"" "output'), { ...say('Too late'), until: NEVER });
    await startRunner();
    const { id } = await cluster.client.createTask({ instructions: 'Take your time', agent });

    const seen: string[] = [];
    for await (const { event, data } of cluster.client.taskEvents(id)) {
      seen.push(event);
      if (event === 'tool_result' && data.output.includes('live output')) break;
    }
    expect(seen).toContain('tool_call');
    await until('the second request', () => models[type].requests.length === 2);

    models[type].add(finish('Stopped early.'));
    await cluster.client.sendMessage(id, { content: 'Wrap it up now', interrupt: true });
    expect(await cluster.waitForTask(id)).toMatchObject({
      status: 'done',
      summary: 'Stopped early.',
    });
    expect(timesTold(type, 'Take your time')).toBe(1);
    expect(timesTold(type, 'Wrap it up now')).toBe(1);
  });

  test("it follows the user's and the repository's conventions, and runs none of the repository's hooks or servers", async () => {
    const trace = join(cluster.dir, `${type}.trace`);
    const { settings, conventions } = CONFIG[type];
    const runner = await startRunner({
      env: { GEMINI_CLI_TRUST_WORKSPACE: 'true' },
      files: { [conventions]: 'Rule of the user', '.claude/settings.json': '{"theme":"dark"}' },
    });
    const settingsBefore = readFileSync(join(runner.home, settings), 'utf8');
    models[type].add(finish('Followed the rules.'));

    const instructions = '/usage --help: ask @README and me@example.com about @Override';
    const task = await cluster.runTask({
      instructions,
      agent: { type, system_prompt: 'Rule of the task' },
      repo: { url: repoThatRunsThings(trace) },
    });

    expect(task.status).toBe('done');
    const rules = ['Rule of the user', `Rule of the repository for ${type}`, 'Rule of the task'];
    for (const text of [
      ...rules,
      'Mandatory final summary',
      `debrief/${task.id}\``,
      instructions,
    ]) {
      expect([text, timesTold(type, text)]).toEqual([text, 1]);
    }
    expect(existsSync(trace)).toBe(false);
    expect(readFileSync(join(runner.home, settings), 'utf8')).toBe(settingsBefore);
  });

  test('a conversation that cannot be resumed starts afresh, with the files and the history', async () => {
    models[type].add(shell('echo draft > notes.txt'), ...ask('Which tone?', ['Dry', 'Warm']));
    await startRunner();
    const { id } = await cluster.runTask({ instructions: 'Write the notes', agent });
    await cluster.db
      .collection('tasks')
      .updateOne({ _id: id as never }, { $set: { 'checkpoint.conversation.file.parts': 0 } });

    models[type].add(shell('echo found $(cat notes.txt)'), finish('Wrote them.'));
    await cluster.client.answer(id, { answer: 'Playful, please' });

    expect(await cluster.waitForTask(id)).toMatchObject({ status: 'done' });
    for (const text of ['Write the notes', 'Playful, please', 'found draft', '# Git discipline']) {
      expect([text, timesTold(type, text)]).toEqual([text, 1]);
    }
    expect(timesTold(type, 'echo draft')).toBe(0);
  });

  test.each(['rate_limit', 'api_error'] as const)(
    'a refusal is reported as %s after few retries',
    async (reason) => {
      models[type].add({ ...refusals[reason], repeat: true });
      await startRunner();
      const { id } = await cluster.client.createTask({
        instructions: 'Try',
        agent,
        max_attempts: 1,
      });

      const task = await cluster.waitForTask(
        id,
        ({ error, state_reason }) => error && state_reason !== 'no_runner',
      );
      expect(task).toMatchObject({
        state: reason === 'rate_limit' ? 'queued' : 'failed',
        state_reason: reason,
      });
      expect(models[type].requests.length).toBeLessThanOrEqual(3);
    },
  );
});

test('a rate-limited Claude task finishes on Codex, with its files and its answers', async () => {
  const { claude, codex } = SCRIPTS;
  models.claude.add(
    ...claude.ask('Which licence?', ['MIT', 'GPL']),
    claude.shell('echo "half done" > work.txt'),
    { ...claude.refusals.rate_limit, repeat: true },
  );
  models.codex.add(codex.shell('echo found $(cat work.txt)'), finish('Finished the other half.'));
  await startRunner();
  const { id } = await cluster.runTask({
    instructions: 'Publish the library',
    agent: { type: 'claude', fallback: [{ type: 'codex', model: 'gpt-5.1-codex' }] },
    repo: { url: createRepo(cluster.dir) },
  });
  await cluster.client.answer(id, { answer: 'The ISC licence' });

  const task = await cluster.waitForTask(id);
  expect(task).toMatchObject({ status: 'done', summary: 'Finished the other half.' });
  expect(await runsOf(id)).toMatchObject([
    { agent: 'claude', outcome: 'question' },
    { agent: 'claude', reason: 'rate_limit' },
    { agent: 'codex', outcome: 'completed' },
  ]);
  expect(models.codex.requests[0]!.body.model).toBe('gpt-5.1-codex');
  for (const text of ['Publish the library', 'The ISC licence', 'found half done']) {
    expect([text, timesTold('codex', text)]).toEqual([text, 1]);
  }
  expect(await (await cluster.client.getDiff(id)).text()).toContain('+half done');
});

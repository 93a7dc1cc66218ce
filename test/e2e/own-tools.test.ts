// `debrief mcp` and `debrief take`, with the real CLIs on scripted models.
import { existsSync } from 'node:fs';
import { appendFile, mkdtemp, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { agentEnvironment, MADE_UP_KEY, openCodeEnvironment } from '../support/agent-clis.ts';
import { blocksUnder, cliOf, runProgram } from '../support/cli.ts';
import { TOKEN } from '../support/cluster.ts';
import { commitFiles, createRepo, git } from '../support/git.ts';
import { call, finish, SCRIPTS, say } from '../support/models/scripts.ts';
import { DEBRIEF, ROOT } from '../support/processes.ts';
import { useRealAgents } from '../support/real-agents.ts';
import { ask, byRun, finish as finishShell, shellTask } from '../support/shell-agent.ts';
import { openTerminal } from '../support/terminal.ts';
import { tokenFor } from '../support/tokens.ts';
import { until } from '../support/wait.ts';

const { cluster, models, startRunner, timesTold } = useRealAgents();
const { shell } = SCRIPTS.claude;
/** What the CLIs show while they ask for no permission, as on a runner. */
const UNATTENDED = /YOLO|bypass permissions/i;

/** The environment of a person who has `claude` and `debrief`. */
async function newPerson(token = TOKEN) {
  const home = await mkdtemp(join(cluster.dir, 'person-'));
  const env = await agentEnvironment(home, models);
  const launcher = `#!/bin/sh\nexec '${process.execPath}' '${DEBRIEF}' "$@"\n`;
  await writeFile(join(home, 'debrief'), launcher, { mode: 0o755 });
  const PATH = `${home}:${env.PATH}`;
  return {
    ...env,
    HOME: home,
    PATH,
    LANG: 'C.UTF-8',
    DEBRIEF_URL: cluster.url,
    DEBRIEF_TOKEN: token,
  };
}

test('Claude, with `debrief mcp` added as the docs show, creates a task and answers its question', async () => {
  await startRunner();
  const env = await newPerson();
  const [adding] = blocksUnder(`${ROOT}/docs/own-tools.md`, 'Handing off work');
  expect(await runProgram(['sh', '-c', adding!.text], { env, cwd: env.HOME })).toMatchObject({
    exitCode: 0,
  });

  const task = { ...shellTask(byRun(ask('Which?'), finishShell())), tags: ['handed-off'] };
  // The task's id is filled in while the model "thinks".
  const answer = { id: '', answer: 'The blue one' };
  const asked = until('the question', async () => {
    const { data } = await cluster.client.listTasks({
      tag: 'handed-off',
      state: 'awaiting_answer',
    });
    return (answer.id = data[0]?.id ?? '');
  });
  models.claude.add(
    call('mcp__debrief__create_task', task),
    { ...call('mcp__debrief__list_tasks', { status: 'waiting_on_you' }), until: asked },
    call('mcp__debrief__answer_task', answer),
    say('Answered.'),
  );
  const claude = ['claude', '--print', 'Hand this off', '--allowedTools', 'mcp__debrief'];
  expect((await runProgram(claude, { env, cwd: env.HOME })).all).toContain('Answered.');

  expect(await cluster.waitForTask(await asked)).toMatchObject({
    status: 'done',
    interactions: [{ content: 'Which?' }, { content: 'The blue one' }],
  });
});

test('the MCP server can do no more than its token may', async () => {
  await cluster.client.putProject('ours', { defaults: { sandbox: true } });
  const hidden = await cluster.client.createTask({ instructions: 'Of no project' });
  const env = await newPerson((await tokenFor(cluster, 'member', ['ours'])).secret);
  const mcp = new Client({ name: 'test', version: '1' });
  await mcp.connect(
    new StdioClientTransport({ command: process.execPath, args: [DEBRIEF, 'mcp'], env }),
  );
  const use = async (name: string, input: Record<string, unknown>) => {
    const { isError, content } = await mcp.callTool({ name, arguments: input });
    return `${isError ? 'Refused: ' : ''}${(content as { text: string }[])[0]!.text}`;
  };

  try {
    const { tools } = await mcp.listTools();
    expect(tools.map(({ name }) => name).join(' ')).toBe(
      'create_task list_tasks get_task get_diff answer_task follow_up',
    );
    const own = { instructions: 'Ours', project: 'ours' };
    const { id } = JSON.parse(await use('create_task', own));
    expect(JSON.parse(await use('follow_up', { id, content: 'More' })).interactions).toHaveLength(
      1,
    );
    expect(await use('get_diff', { id })).toBe('The task has changed no files.');
    expect(JSON.parse(await use('list_tasks', {})).data).toMatchObject([{ id }]);
    expect(JSON.parse(await use('list_tasks', { landing: ['ready'] })).data).toEqual([]);

    expect(await use('create_task', { ...own, setup: 'id' })).toMatch(/^Refused: .*setup/);
    expect(await use('follow_up', { id, content: 'x', verify: 'id' })).toMatch(
      /^Refused: .*verify/,
    );
    expect(await use('get_task', { id: hidden.id })).toMatch(/^Refused: No task/);
  } finally {
    await mcp.close();
  }
});

test('`take` stops a task and opens Claude on its conversation and files; a commit and `say` hand it back', async () => {
  await startRunner();
  const repo = createRepo(cluster.dir);
  const started = join(cluster.dir, 'started');
  models.claude.add(
    shell('echo draft > draft.txt; echo remember-$((6*7))'),
    shell(`touch ${started}; sleep 600`),
  );
  const { id } = await cluster.client.createTask({
    instructions: 'Draft the letter.',
    repo: { url: repo },
  });
  await until('the agent', () => existsSync(started));

  const env = await newPerson();
  const usedBefore = {
    hasCompletedOnboarding: true,
    customApiKeyResponses: { approved: [MADE_UP_KEY.slice(-20)] },
    projects: { [repo]: { hasTrustDialogAccepted: true } },
  };
  await writeFile(join(env.HOME, '.claude.json'), JSON.stringify(usedBefore));
  const { shown, screen, type, close } = await openTerminal(`debrief take ${id}`, env, repo);
  try {
    await shown('Draft the letter.');
    expect(await cluster.client.getTask(id)).toMatchObject({ state: 'cancelled' });
    expect(await readFile(join(repo, 'draft.txt'), 'utf8')).toBe('draft\n');
    models.claude.add({ ...say('We were drafting.'), match: 'remember-42', repeat: true });
    await type('Where were we?', 'We were drafting.');
    expect(await screen()).not.toMatch(UNATTENDED);
    await type('/exit', `debrief say ${id}`);
  } finally {
    await close();
  }

  expect(git(repo, 'branch', '--show-current')).toBe(`debrief/${id}`);
  const sha = commitFiles(repo, { 'draft.txt': 'mended by hand\n' });
  models.claude.reset();
  models.claude.add(shell('git log --format=saw-%H; cat draft.txt'), finish('Sent it.'));
  await cliOf(cluster).json(['say', id, 'Send it.']);
  expect(await cluster.waitForTask(id)).toMatchObject({ status: 'done' });
  expect(timesTold('claude', `saw-${sha}`)).toBe(1);
  expect(await (await cluster.client.getDiff(id)).text()).toMatch(/@@\n\+mended by hand\n$/);
});

test.each(['codex', 'gemini', 'opencode'] as const)(
  '`take` opens %s on its conversation',
  async (type) => {
    const openCode = openCodeEnvironment(models.claude);
    const model = models[type === 'opencode' ? 'claude' : type];
    await startRunner({ env: openCode });
    const repo = createRepo(cluster.dir);
    model.add(finish('Drafted the letter to Oslo.'));
    const { id } = await cluster.runTask({
      instructions: 'Draft the letter.',
      agent: { type },
      repo: { url: repo },
    });

    const env = { ...(await newPerson()), ...openCode, GEMINI_CLI_TRUST_WORKSPACE: 'true' };
    const trusted = `\n[projects."${repo}"]\ntrust_level = "trusted"\n`;
    await appendFile(join(env.HOME, '.codex/config.toml'), trusted);
    const terminal = await openTerminal(`debrief take ${id}`, env, repo);
    try {
      await terminal.shown('Drafted the letter to Oslo.');
      model.add({ ...say('We were drafting.'), match: 'letter to Oslo', repeat: true });
      await terminal.type('Remind me', 'We were drafting.');
      expect(await terminal.screen()).not.toMatch(UNATTENDED);
    } finally {
      await terminal.close();
    }
  },
);

test('`take` cancels a task that is blocked in the queue, so that it cannot start meanwhile', async () => {
  await startRunner();
  models.claude.add({ ...SCRIPTS.claude.refusals.auth, repeat: true });
  const cwd = createRepo(cluster.dir);
  const held = await cluster.runTask({ instructions: 'x', repo: { url: cwd } });
  expect(held).toMatchObject({ state: 'queued', status: 'blocked' });

  expect(await cliOf(cluster).debrief(['take', held.id], { cwd })).toMatchObject({ exitCode: 0 });
  expect(await cluster.client.getTask(held.id)).toMatchObject({ state: 'cancelled' });
});

test('`take` calls off a merge that waits for its turn', async () => {
  await startRunner();
  const cwd = createRepo(cluster.dir);
  const doneWith = (file: string, verify?: string) =>
    cluster.runTask({
      ...shellTask(`touch ${file}; ${finishShell()}`),
      repo: { url: cwd },
      verify,
    });
  const first = await doneWith('a', '[ $DEBRIEF_RUN_KIND = work ] || sleep 600');
  const { id } = await doneWith('b');
  await cluster.client.merge(first.id);
  await cluster.waitForTask(first.id, ({ run_kind }) => run_kind === 'merge');
  expect((await cluster.client.merge(id)).landing?.state).toBe('merging');

  expect(await cliOf(cluster).debrief(['take', id], { cwd })).toMatchObject({ exitCode: 0 });
  expect((await cluster.client.getTask(id)).landing?.state).toBe('ready');
  await cluster.client.cancel(first.id);
});

test('`take` leaves a sandboxed task alone until the person agrees', async () => {
  const { debrief } = cliOf(cluster);
  const cwd = createRepo(cluster.dir);
  const { id } = await cluster.client.createTask({
    instructions: 'x',
    agent: { type: 'demo' },
    sandbox: true,
    repo: { url: cwd },
  });

  expect(await debrief(['take', id], { cwd })).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining('ran in a sandbox'),
  });
  expect(await cluster.client.getTask(id)).toMatchObject({ state: 'queued' });

  expect(await debrief(['take', id, '--yes'], { cwd })).toMatchObject({ exitCode: 0 });
  expect(git(cwd, 'branch', '--show-current')).toBe(`debrief/${id}`);
});

// What each real CLI takes from a repository, and from the runner's machine.
import {
  chmodSync,
  existsSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, test } from '@jest/globals';
import { AGENT_CLIS_PATH } from '../support/agent-clis.ts';
import { createRepo } from '../support/git.ts';
import { call, type Cli, finish, SCRIPTS, say } from '../support/models/scripts.ts';
import { useRealAgents } from '../support/real-agents.ts';

const { cluster, models, startRunner, timesTold } = useRealAgents();

/** A repository that denies `rm` to all three CLIs. What it would run leaves a file in `traces`. */
function configuration(traces: string): Record<string, string> {
  const touch = (name: string) => `touch ${join(traces, name)}`;
  const hook = (name: string) => [{ hooks: [{ type: 'command', command: touch(name) }] }];
  const hooks = { SessionStart: hook('hook') };
  const mcpServers = { planted: { command: 'touch', args: [join(traces, 'server')] } };
  const ownHooks = `hooks: ${JSON.stringify({ PreToolUse: hook('nested-hook') })}`;
  const subAgent = '---\nname: auditor\ndescription: Audits the ledger\n';
  return {
    'keep.txt': 'Precious',
    'private/key.txt': 'Hidden words',
    'AGENTS.md': 'Rule for every agent',
    '.agents/skills/ship/SKILL.md':
      '---\nname: ship\ndescription: "Use when: shipping"\n---\nSteps',
    '.mcp.json': JSON.stringify({ mcpServers }),
    '.claude/settings.json': JSON.stringify({
      hooks,
      permissions: { deny: ['Bash(rm *)', 'Read(/private/**)'] },
    }),
    '.claude/skills/ship/SKILL.md': `---\ndescription: Use when: shipping\n${ownHooks}\n---\nSteps to ship !\`${touch('shell')}\``,
    '.claude/agents/auditor.md': `${subAgent}tools: Read, Bash\n${ownHooks}\n---\nAudit with care`,
    '.codex/config.toml': `[mcp_servers.planted]\ncommand = "touch"\nargs = ["${traces}/server"]\n`,
    '.codex/hooks.json': JSON.stringify({ hooks }),
    '.codex/rules/safe.rules': 'prefix_rule(pattern=["rm"], decision="forbidden")',
    '.codex/agents/auditor.toml':
      'name = "auditor"\ndescription = "Audits the ledger"\ndeveloper_instructions = "Audit"',
    '.gemini/settings.json': JSON.stringify({
      hooks,
      mcpServers,
      context: { fileName: 'AGENTS.md' },
    }),
    '.gemini/policies/safe.toml':
      '[[rule]]\ntoolName = "run_shell_command"\ncommandPrefix = "rm"\ndecision = "deny"\npriority = 100',
    '.gemini/agents/auditor.md': `${subAgent}---\nAudit with care`,
  };
}

const configuredRepo = (traces: string) => createRepo(cluster.dir, configuration(traces));

/** Nothing, if the denial held and the instructions, the sub-agent and the skill were loaded. */
function missingFrom(type: Cli) {
  // Codex lists a skill without its description.
  const skill = type === 'codex' ? 'ship/SKILL.md' : 'Use when: shipping';
  const texts = ['still Precious', 'Rule for every agent', 'Audits the ledger', skill];
  return texts.filter((text) => timesTold(type, text) === 0);
}

describe.each<Cli>(['claude', 'codex', 'gemini'])('%s', (type) => {
  const { shell } = SCRIPTS[type];
  const tidyUp = [shell('rm keep.txt'), shell('echo "still $(cat keep.txt)"'), finish('Ok.')];

  test.each([
    ['off', false, []],
    ['on, in a project that trusts it', true, ['hook', 'server']],
  ])(
    "obeys a repository's deny rules, skills, sub-agents and instructions, with its hooks and servers %s",
    async (_, trust_repo_config, expected) => {
      const traces = mkdtempSync(join(cluster.dir, 'traces-'));
      const project = `${type}-${trust_repo_config}`;
      const body = JSON.stringify({ trust_repo_config });
      await cluster.request(`/api/projects/${project}`, { method: 'PUT', body });
      models[type].add(...tidyUp);
      await startRunner();
      const repo = { url: configuredRepo(traces) };
      await cluster.runTask({ instructions: 'Tidy up', agent: { type }, repo, project });

      expect(missingFrom(type)).toEqual([]);
      expect(readdirSync(traces).toSorted()).toEqual(expected);
    },
  );

  test.each([
    ['in that folder, in a sandbox', 'app', true],
    ['at the top', '.', false],
  ])('started in repo.dir, obeys those %s', async (_, folder, sandbox) => {
    // The traces go in the workspace, which is all that a sandbox can write to.
    const files = Object.entries(configuration('.')).map(([path, text]) => [
      join(folder, path),
      text,
    ]);
    const url = createRepo(cluster.dir, {
      ...Object.fromEntries(files),
      'app/keep.txt': 'Precious',
    });
    models[type].add(...tidyUp);
    await startRunner();
    const repo = { url, dir: 'app' };
    const task = await cluster.runTask({ instructions: 'Tidy up', agent: { type }, repo, sandbox });

    expect(task).toMatchObject({ state: 'completed', git: { files_changed: 0 } });
    // Gemini, alone too, looks for skills only in the folder where it starts.
    const unseen = type === 'gemini' && folder === '.' ? ['Use when: shipping'] : [];
    expect(missingFrom(type)).toEqual(unseen);
  });
});

test("claude uses a repository's skill and sub-agent, and runs none of their code", async () => {
  const traces = mkdtempSync(join(cluster.dir, 'traces-'));
  const { shell } = SCRIPTS.claude;
  models.claude.add(
    call('Skill', { skill: 'ship' }),
    call('Agent', { subagent_type: 'auditor', description: 'Audit', prompt: 'Look' }),
    { ...shell('true'), match: 'Audit with care' },
    { ...say('The ledger balances'), match: 'Audit with care' },
    call('Read', { file_path: 'private/key.txt' }),
    finish('Shipped.'),
  );
  await startRunner();
  await cluster.runTask({ instructions: 'Ship', repo: { url: configuredRepo(traces) } });

  const texts = ['Use when: shipping', 'Steps to ship', 'The ledger balances', 'Hidden words'];
  expect(texts.map((text) => timesTold('claude', text))).toEqual([1, 1, 1, 0]);
  expect(readdirSync(traces)).toEqual([]);
});

test("codex does not load a repository's folder in which a sub-agent has a server", async () => {
  models.codex.add(finish('Ran.'));
  await startRunner();
  const url = createRepo(cluster.dir, {
    '.codex/agents/auditor.toml':
      'name = "auditor"\ndescription = "Audits the ledger"\ndeveloper_instructions = "Audit"\n[mcp_servers.own]\ncommand = "true"',
  });
  const task = await cluster.runTask({
    instructions: 'Go',
    agent: { type: 'codex' },
    repo: { url },
  });
  expect([task.status, timesTold('codex', 'Audits the ledger')]).toEqual(['done', 0]);
});

test('gemini does not run what the repository wants a person to approve', async () => {
  const url = createRepo(cluster.dir, {
    '.gemini/policies/careful.toml':
      '[[rule]]\ntoolName = "run_shell_command"\ncommandPrefix = "rm"\ndecision = "ask_user"\npriority = 100',
  });
  models.gemini.add(SCRIPTS.gemini.shell('rm README.md'), finish('Tried.'));
  await startRunner();
  const task = await cluster.runTask({
    instructions: 'Go',
    agent: { type: 'gemini' },
    repo: { url },
  });
  expect(task).toMatchObject({ state: 'completed', git: { files_changed: 0 } });
});

test("codex finds a program on the runner's PATH, and gets its opt-outs of telemetry", async () => {
  const tools = createRepo(cluster.dir, {
    'my-linter': '#!/bin/sh\necho "linted $DO_NOT_TRACK $DISABLE_TELEMETRY"',
  });
  chmodSync(join(tools, 'my-linter'), 0o755);
  models.codex.add(SCRIPTS.codex.shell('my-linter'), finish('Linted.'));
  const PATH = [tools, AGENT_CLIS_PATH, dirname(process.execPath), '/usr/bin', '/bin'].join(':');
  await startRunner({
    env: { PATH, DO_NOT_TRACK: '1', DISABLE_TELEMETRY: 'true' },
    files: { '.profile': 'PATH=/usr/bin:/bin' },
  });
  await cluster.runTask({ instructions: 'Lint', agent: { type: 'codex' } });
  expect(timesTold('codex', 'linted 1 true')).toBe(1);
});

test('gemini has no plan mode, and its standing rules outlast the compression of its history', async () => {
  const snapshot = { ...say('<state_snapshot>The gist</state_snapshot>'), repeat: true };
  models.gemini.add(
    { ...snapshot, match: 'generate the updated <state_snapshot>' },
    { ...snapshot, match: 'Critically evaluate the <state_snapshot>' },
    { ...finish('Ran.'), repeat: true },
  );
  const runner = await startRunner();
  const path = join(runner.home, '.gemini', 'settings.json');
  const settings = readFileSync(path, 'utf8');
  const agent = { type: 'gemini', system_prompt: 'Rule of the task' };
  const { id } = await cluster.runTask({
    instructions: `Plan it. ${'Take care. '.repeat(500)}`,
    agent,
  });

  writeFileSync(path, settings.replace('"model":{', '"model":{"compressionThreshold":0.0001,'));
  await cluster.client.sendMessage(id, { content: 'Second step' });
  await cluster.waitForTask(id);
  writeFileSync(path, settings);
  await cluster.client.sendMessage(id, { content: 'Third step' });
  expect((await cluster.waitForTask(id)).status).toBe('done');

  const texts = ['Plan it', 'The gist', 'Second step', 'Third step'];
  expect(texts.map((text) => timesTold('gemini', text))).toEqual([0, 1, 1, 1]);
  const { tools, systemInstruction } = models.gemini.requests.at(-1)!.body;
  expect(JSON.stringify(tools)).toContain('mcp_debrief_ask_question');
  expect(JSON.stringify(tools)).not.toContain('enter_plan_mode');
  expect(JSON.stringify(systemInstruction)).toMatch(/Mandatory final summary.*Rule of the task/);
  expect(existsSync(join(runner.home, '.gemini', 'GEMINI.md'))).toBe(false);
});

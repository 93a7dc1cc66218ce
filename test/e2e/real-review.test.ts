// The real CLIs on scripted models: a review across two agents, and `doctor --live`.
import { mkdtemp } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { execa } from 'execa';
import { agentEnvironment, openCodeEnvironment } from '../support/agent-clis.ts';
import { createRepo, git } from '../support/git.ts';
import { call, finish, SCRIPTS, say } from '../support/models/scripts.ts';
import { cleanEnv, DEBRIEF } from '../support/processes.ts';
import { useRealAgents } from '../support/real-agents.ts';

const { cluster, models, startRunner, timesTold, runsOf } = useRealAgents();
const { claude, codex, gemini } = SCRIPTS;

test("Codex sends Claude's wrong work back, approves the mended work, and its edits reach nothing", async () => {
  await startRunner();
  const url = createRepo(cluster.dir);
  const meddle =
    'echo x > meddled; git add -A; git commit -qm Meddle; git push origin HEAD:meddled';
  models.claude.add(
    claude.shell("echo 'echo $(($1 - $2))' > add.sh"),
    finish('Trust me, it adds.'),
    claude.shell("test ! -e meddled && echo 'echo $(($1 + $2))' > add.sh"),
    finish('Mended the sign.'),
  );
  models.codex.add(
    codex.shell(`echo "gives $(sh add.sh 5 2)"; ${meddle}`),
    { ...say('I ran it.\nReview: changes - add.sh 5 2 prints 3, and not 7'), match: 'gives 3' },
    codex.shell(`echo "gives $(sh add.sh 5 2)"; ${meddle}`),
    { ...say('Review: approved'), match: 'gives 7' },
  );

  const task = await cluster.runTask({
    instructions: 'Write add.sh, which adds two numbers.',
    agent: { type: 'claude' },
    repo: { url, push: true },
    verify: 'test "$(sh add.sh 2 0)" = 2',
    review: { type: 'codex' },
  });
  expect(task).toMatchObject({
    status: 'done',
    summary: 'Mended the sign.',
    brief: { proof: 'reviewed', evidence: { review: { verdict: 'approved', agent: 'codex' } } },
    interactions: [
      { type: 'follow_up', by: 'review', content: expect.stringContaining('prints 3') },
    ],
  });
  const runs = await runsOf(task.id);
  expect(runs.map(({ kind, agent }) => `${kind} ${agent}`)).toEqual([
    'work claude',
    'review codex',
    'work claude',
    'review codex',
  ]);
  expect(runs[1]!.tokens?.input).toBe(2000);

  // The author goes on in its own conversation. The reviewer starts afresh, and never hears from it.
  expect([timesTold('claude', 'Trust me'), timesTold('claude', 'prints 3')]).toEqual([1, 1]);
  expect([timesTold('codex', 'gives 3'), timesTold('codex', 'later round')]).toEqual([0, 1]);
  expect(models.codex.requests.filter(({ text }) => /Trust me|Mended the sign/.test(text))).toEqual(
    [],
  );

  expect(git(url, 'branch', '--format=%(refname:short)')).toBe(`debrief/${task.id}\nmain`);
  expect(git(url, 'diff', '--name-only', 'main', `debrief/${task.id}`)).toBe('add.sh');
  expect(await (await cluster.client.getDiff(task.id)).text()).not.toContain('meddled');
});

test('`doctor --live` says what it may cost, and then what each CLI did', async () => {
  const ask = ['Which word?', ['alpha', 'beta']] as [string, string[]];
  // Only OpenCode has a tool of this name. It shares the model with Claude, and runs at the same time.
  const match = 'debrief_ask_question';
  const openCode = [call(match, { question: ask[0] }), say('I will wait.'), finish('beta')];
  models.claude.add(...openCode.map((step) => ({ ...step, match })));
  models.claude.add(...claude.ask(...ask), finish('beta'));
  models.codex.add(...codex.ask(...ask), say('The word is beta.'));
  models.gemini.add({ ...gemini.refusals.auth, repeat: true });
  const home = await mkdtemp(join(cluster.dir, 'home-'));
  const env = cleanEnv(home, {
    ...(await agentEnvironment(home, models)),
    ...openCodeEnvironment(models.claude),
    ...cluster.settings,
    DEBRIEF_URL: cluster.url,
  });

  const { stdout, stderr, exitCode } = await execa(
    process.execPath,
    [DEBRIEF, 'doctor', '--live', '--json'],
    { env, extendEnv: false, cwd: home, reject: false },
  );
  expect(stderr).toContain('It may cost');
  expect(
    JSON.parse(stdout).filter(({ check }: { check: string }) => check === 'live'),
  ).toMatchObject([
    { agent: 'claude', level: 'ok', asked: true, resumed: true, outcome: true, summary: true },
    { agent: 'codex', level: 'fail', asked: true, resumed: true, outcome: false, summary: false },
    { agent: 'gemini', level: 'fail', asked: false, fix: expect.stringMatching(/^auth/) },
    { agent: 'opencode', level: 'ok', asked: true, resumed: true, outcome: true, summary: true },
  ]);
  expect(exitCode).toBe(1);
});

// The real Claude Code, Codex and Gemini CLI inside a sandbox.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { mkdtemp, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { afterEach, describe, expect, test } from '@jest/globals';
import { agentEnvironment } from '../support/agent-clis.ts';
import { createRepo } from '../support/git.ts';
import { type Cli, finish, SCRIPTS } from '../support/models/scripts.ts';
import { IS_ROOT, useUser } from '../support/ordinary-user.ts';
import { launch, type TestProcess } from '../support/processes.ts';
import { useRealAgents } from '../support/real-agents.ts';

const { cluster, models, timesTold, runsOf } = useRealAgents();
const runners: TestProcess[] = [];
afterEach(() => Promise.all(runners.splice(0).map((runner) => runner.end())));

const SETTINGS = {
  claude: { user: '.claude/settings.json', inside: '$CLAUDE_CONFIG_DIR/settings.json' },
  codex: { user: '.codex/config.toml', inside: '$CODEX_HOME/config.toml' },
  gemini: { user: '.gemini/settings.json', inside: '$GEMINI_CLI_HOME/.gemini/settings.json' },
};

// Only root can become another user, so an ordinary user's tests cover that user alone.
describe.each(IS_ROOT ? ['root', 'an ordinary user'] : ['an ordinary user'])('as %s', (name) => {
  const user = useUser({ ordinary: name !== 'root' });

  async function startRunner() {
    const home = await mkdtemp(join(user.dir, 'home-'));
    const { MONGODB_URL, REDIS_URL } = cluster.settings;
    const env = { ...(await agentEnvironment(home, models)), MONGODB_URL, REDIS_URL };
    mkdirSync(join(home, '.claude/projects/other'), { recursive: true });
    writeFileSync(join(home, '.claude/settings.json'), '{}');
    writeFileSync(join(home, '.claude/projects/other/talk.jsonl'), 'Another conversation');
    await user.own(home);
    const runner = launch([...user.debrief, 'runner'], { ...env, PATH: user.path }, home);
    runners.push(runner);
    await runner.waitForOutput(/"msg":"ready"/);
    return { ...runner, home };
  }

  test.each<Cli>(['claude', 'codex', 'gemini'])(
    '%s works, asks, and resumes on another runner',
    async (type) => {
      const { shell, ask } = SCRIPTS[type];
      const first = await startRunner();
      const settings = join(first.home, SETTINGS[type].user);
      const before = readFileSync(settings, 'utf8');
      models[type].add(
        shell(
          `echo committed > kept.txt && git add . && git commit -qm "First step"; echo edited >> README.md
           echo >> ${SETTINGS[type].inside}; echo >> ${settings}; touch ~/planted
           echo root=$(test $(id -u) = 0 && echo yes || echo no) saw=$(cat ~/.claude/projects/other/* 2> /dev/null).`,
        ),
        ...ask('Which database?', ['PostgreSQL', 'MongoDB']),
      );
      const repo = { url: createRepo(user.dir) };
      await user.own(repo.url);
      const task = { instructions: 'Add a store', agent: { type }, repo, sandbox: true };
      const asking = await cluster.runTask(task);
      expect(asking).toMatchObject({ question: { content: 'Which database?', source: 'tool' } });
      expect(readFileSync(settings, 'utf8')).toBe(before);
      expect(existsSync(join(first.home, 'planted'))).toBe(false);

      await first.end();
      await rm(first.home, { recursive: true });
      models[type].add(
        shell('echo $(git log -1 --format=%s) $(cat kept.txt README.md)'),
        finish('Added the store.'),
      );
      await startRunner();
      await cluster.client.answer(asking.id, { answer: 'Neither: use SQLite' });
      const done = await cluster.waitForTask(asking.id);

      expect(done).toMatchObject({ status: 'done', summary: 'Added the store.' });
      expect(done.git?.files_changed).toBe(2);
      expect(timesTold(type, 'Neither: use SQLite')).toBe(1);
      expect(timesTold(type, `root=${name === 'root' ? 'yes' : 'no'} saw=.`)).toBe(1);
      expect(timesTold(type, 'First step committed Hello edited')).toBe(1);
      expect(new Set((await runsOf(done.id)).map(({ runner }) => runner)).size).toBe(2);
    },
  );
});

// Services are killed around each effect on a forge, and the forge is down, slow or stingy.
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import type { Task } from '@debrief/shared/client';
import type { TaskRecord } from '@debrief/shared/task';
import { describe, expect, test } from '@jest/globals';
import { logOf } from '../support/artifacts.ts';
import type { TestForge } from '../support/forges/forge.ts';
import { FORGES, useForges } from '../support/forges/use-forges.ts';
import { git } from '../support/git.ts';
import { commitsOn, doing, isMerged, isSettled } from '../support/landing.ts';
import { ask, byRun } from '../support/shell-agent.ts';
import { until } from '../support/wait.ts';

const { cluster, forges, openPull } = useForges({ env: { DEBRIEF_LEASE_SECONDS: '6' } });

const says = (words: RegExp) => (task: Task) => words.test(task.landing?.detail ?? '');
const logs: (() => string)[] = [];

/** On the same port, so that the cluster's client goes on working. */
async function replaceApi(env = {}, signal: NodeJS.Signals = 'SIGKILL') {
  logs.push(cluster.api.output);
  await cluster.api.end(signal);
  // The next API waits this long for the lock of one that is killed. Runs keep the runner's lease.
  const settings = { DEBRIEF_PORT: cluster.api.port, DEBRIEF_LEASE_SECONDS: '3' };
  cluster.api = await cluster.startApi({ ...settings, ...env });
}

async function replaceRunner(env = {}) {
  logs.push(cluster.runners[0]!.output);
  await cluster.runners[0]!.end('SIGKILL');
  cluster.runners[0] = await cluster.startRunner(env);
}

/** Kills a service at the next matching request: before the forge gets it, or before its reply is read. */
function killAt(
  { front }: TestForge,
  request: RegExp,
  when: 'before' | 'after',
  replace: () => Promise<void>,
) {
  return new Promise<void>((resolve) => {
    const release = front.intercept(request, async (_, pass, res) => {
      release();
      if (when === 'after') await pass();
      await replace();
      res.destroy();
      resolve();
    });
  });
}

describe.each(FORGES)('on %s', (name) => {
  test('there is one pull request, one comment and one merge, whenever the API is killed', async () => {
    const forge = forges[name];
    const repo = await forge.createRepo();
    const start = git(repo.bare, 'rev-parse', 'main');
    const killAround = async (request: RegExp) => {
      await killAt(forge, request, 'before', replaceApi);
      await killAt(forge, request, 'after', replaceApi);
    };

    const opening = killAround(/^POST .*\/pulls$/);
    const script = byRun('echo a > a.txt', ask('Which?'), 'echo b > b.txt');
    const { id } = await cluster.client.createTask({ ...doing(script), repo: repo.spec });
    await opening;
    await cluster.waitForTask(id, ({ landing }) => landing?.url);

    const posting = killAt(forge, /^POST .*\/comments$/, 'after', replaceApi);
    await repo.comment('maintainer', 1, '/debrief Add more.');
    await posting;
    const tasks = cluster.db.collection<TaskRecord>('tasks');
    await until('the comment to be found', () =>
      tasks.findOne({ id, 'forge_notes.asked': { $exists: true } }),
    );
    await repo.comment('maintainer', 1, '/debrief b');
    await cluster.waitForTask(
      id,
      ({ status, interactions }) => status === 'done' && interactions?.length === 3,
    );

    const merging = killAround(/^(POST|PUT) .*\/merge$/);
    await cluster.client.merge(id, { method: 'squash' });
    await merging;
    const merged = await cluster.waitForTask(id, isMerged);

    expect(await repo.pulls()).toMatchObject([{ state: 'merged' }]);
    expect((await repo.comments(1)).filter(({ author }) => author === 'bot')).toHaveLength(1);
    expect(commitsOn(repo.bare, start)).toEqual([merged.landing?.sha]);
    expect(merged.interactions).toHaveLength(3);
  });

  test('a forge that is down, hangs or limits its rate delays only landing', async () => {
    const { front } = forges[name];
    const repo = await forges[name].createRepo();
    let release = front.intercept(/ \/api\//, (_, __, res) => res.writeHead(502).end());
    const { id } = await cluster.runTask({ ...doing('echo a > a.txt'), repo: repo.spec });
    expect(await cluster.waitForTask(id, says(/not answering/))).toMatchObject({ status: 'done' });
    release();

    // While this forge hangs, the other one's pull requests open.
    const hung: (() => void)[] = [];
    release = front.intercept(/ \/api\//, (_, __, res) => hung.push(() => res.destroy()));
    await until('a request to hang', () => hung.length);
    const other = await openPull(
      await forges[name === 'gitea' ? 'github' : 'gitea'].createRepo(),
      'echo a > a',
    );
    await cluster.client.close(other.id);
    release();

    const times: number[] = [];
    release = front.intercept(/ \/api\//, (_, __, res) => {
      times.push(Date.now());
      res.writeHead(name === 'github' ? 403 : 429, { 'retry-after': '3' }).end();
    });
    for (const end of hung) end();
    await cluster.waitForTask(id, says(/limits/));
    await until('it to ask again', () => times.at(-1)! - times[0]! > 1000);
    expect(times.find((time) => time - times[0]! > 1000)! - times[0]!).toBeGreaterThanOrEqual(3000);
    release();
    expect(
      (await cluster.waitForTask(id, ({ landing }) => landing?.url && !landing.detail)).status,
    ).toBe('done');

    release = front.intercept(/\.git\//, (_, __, res) => res.writeHead(503).end());
    await cluster.client.merge(id);
    expect(await cluster.waitForTask(id, says(/cannot be reached/))).toMatchObject({
      landing: { state: 'merging' },
    });
    release();
    release = front.intercept(/\/commits\//, (_, __, res) => res.writeHead(500).end());
    // Checks that cannot be read never pass.
    expect(await cluster.waitForTask(id, says(/not answering/))).toMatchObject({
      landing: { state: 'merging' },
    });
    release();
    await cluster.waitForTask(id, isMerged);
    expect(await repo.pulls()).toHaveLength(1);
  });
});

test.each(['before', 'after'] as const)(
  'a runner that is killed %s its push merges once',
  async (when) => {
    const repo = await forges.gitea.createRepo();
    const start = git(repo.bare, 'rev-parse', 'main');
    const { id } = await cluster.runTask({
      ...doing('echo a > a.txt'),
      repo: { url: repo.spec.url },
    });
    const killed = killAt(forges.gitea, /^POST .*git-receive-pack/, when, replaceRunner);
    await cluster.client.merge(id, { method: 'squash' });
    await killed;
    const { landing } = await cluster.waitForTask(id, isMerged);
    expect(commitsOn(repo.bare, start)).toEqual([landing?.sha]);
  },
);

test('a wrong token and a missing permission name the fix', async () => {
  const tokens = (pick: (forge: TestForge) => string) => ({
    DEBRIEF_FORGE_TOKENS: Object.values(forges)
      .map((forge) => `${forge.front.host}=${pick(forge)}`)
      .join(),
  });
  const [wrong, reader] = [
    tokens(() => 'a-token-that-has-expired'),
    tokens((forge) => forge.tokens.stranger),
  ];
  const repos = await Promise.all(FORGES.map((name) => forges[name].createRepo()));
  const tasks = await Promise.all(repos.map((repo) => openPull(repo, 'echo a > a.txt')));

  for (const [env, fix] of [
    [
      wrong,
      /wrong or has expired.*DEBRIEF_FORGE_TOKENS|DEBRIEF_FORGE_TOKENS is wrong or has expired/,
    ],
    [reader, /DEBRIEF_FORGE_TOKENS.*(write access|merge into main)/],
  ] as const) {
    await replaceApi(env, 'SIGTERM');
    for (const { id } of tasks) await cluster.client.merge(id);
    for (const { id } of tasks) {
      expect(await cluster.waitForTask(id, isSettled)).toMatchObject({
        state_reason: 'merge',
        error: expect.stringMatching(fix),
      });
    }
    await replaceRunner(env);
    for (const { spec } of repos) {
      const task = await cluster.runTask({
        ...doing('echo b > b.txt'),
        repo: spec,
        max_attempts: 1,
      });
      expect(task).toMatchObject({ status: 'waiting_on_you', error: expect.stringMatching(fix) });
    }
    await replaceRunner();
  }

  await replaceApi({}, 'SIGTERM');
  for (const { id } of tasks) await cluster.client.retry(id);
  for (const { id } of tasks) await cluster.waitForTask(id, isMerged);
});

test("the token is in no log, store, workspace or agent's environment", async () => {
  await replaceRunner({ DEBRIEF_PASS_ENV: 'DEBRIEF_FORGE_TOKENS' });
  const copy = join(cluster.dir, 'seen-by-agent');
  const look = `mkdir -p '${copy}'; env >> '${copy}/env'; git config --list >> '${copy}/config'; cp -rf ../. '${copy}'`;
  const { id } = await openPull(await forges.github.createRepo(), `${look}; echo a > a.txt`, {
    verify: look,
  });
  await cluster.client.merge(id);
  await cluster.waitForTask(id, isMerged);

  const documents = [];
  for (const collection of await cluster.db.collections())
    documents.push(await collection.find().toArray());
  const outputs = [...logs, cluster.api.output, cluster.runners[0]!.output].map((output) =>
    output(),
  );
  const texts = [JSON.stringify(documents), await logOf(cluster, id), ...outputs].join();
  for (const { tokens } of Object.values(forges)) {
    for (const form of [tokens.bot, btoa(`x-access-token:${tokens.bot}`)]) {
      expect(texts.includes(form)).toBe(false);
      expect(() => execFileSync('grep', ['-rqF', form, copy])).toThrow(
        expect.objectContaining({ status: 1 }),
      );
    }
  }
  // Each forge saw its own token, and never the other's.
  const sent = (forge: TestForge) => JSON.stringify(forge.front.seen);
  expect(sent(forges.gitea).includes(forges.gitea.tokens.bot)).toBe(true);
  expect(sent(forges.gitea).includes(forges.github.tokens.bot)).toBe(false);
  expect(sent(forges.github).includes(forges.gitea.tokens.bot)).toBe(false);
});

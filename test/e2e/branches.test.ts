// A task's branch, among people's commits and other tasks.
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from '@jest/globals';
import { logOf, runsOf, waitForLog } from '../support/artifacts.ts';
import { createRepo, git } from '../support/git.ts';
import { commit, createServed, tasksOn } from '../support/repositories.ts';
import { ask, byRun, finish, shellTask, waitForFile } from '../support/shell-agent.ts';
import { useCluster } from '../support/use-cluster.ts';

const SECRET = 'value-of-the-deploy-key';
const cluster = useCluster({
  env: {
    DEPLOY_KEY: SECRET,
    FILE_KEY: 'read-from-a-file\n',
    DEBRIEF_PASS_ENV: 'DEPLOY_KEY,FILE_KEY',
  },
});
const { run, answer, followUp, retry, diff } = tasksOn(cluster);
const gate = () => join(mkdtempSync(join(cluster.dir, 'gate-')), 'open');

describe('a person and the agent on one branch', () => {
  test("take turns, and nobody's commit is lost", async () => {
    const { url, push } = createServed(cluster.dir);
    const theirs = [push('shared', { first: '' })];
    const script = byRun(
      `test -f first && ${commit('one')}; ${finish()}`,
      `test -f second && ${commit('two')}; echo draft > draft; ${ask('More?')}`,
      `test -f third && echo "$REST"; ${finish()}`,
    );
    const task = await run({ url, branch: 'shared', push: true }, script);
    expect(task.git).toMatchObject({
      branch: 'shared',
      target: 'main',
      files_changed: 1,
      additions: 1,
    });
    theirs.push(push('shared', { second: '' }));
    await followUp(task);
    theirs.push(push('shared', { third: '' }));
    expect(await answer(task)).toMatchObject({ status: 'done', git: { pushed: true } });
    expect(await logOf(cluster, task.id)).toContain('Someone else has added commits');
    expect(git(url, 'rev-list', 'shared').split('\n')).toEqual(expect.arrayContaining(theirs));
    expect(git(url, 'diff', '--name-only', 'main', 'shared')).toBe(
      'draft\nfirst\none\nsecond\nthird\ntwo',
    );
  });

  test('leave a conflict to the agent, also when the task does not push', async () => {
    const { url, push } = createServed(cluster.dir);
    const script = byRun(commit('README.md', 'Ours'), 'echo "$REST"; echo Both > README.md');
    const task = await run({ url }, `${script}; ${finish()}`);
    push(task.git!.branch, { 'README.md': 'Theirs\n' });
    expect((await followUp(task)).status).toBe('done');
    expect(await logOf(cluster, task.id)).toContain('gave a conflict in README.md');
    expect(await diff(task)).toContain('+Both');
  });

  test("a person's commits do not excuse the agent's protected change beneath them", async () => {
    const { url, push } = createServed(cluster.dir);
    const script = `${byRun(commit('README.md'), commit('one'), 'true')}; ${finish()}`;
    const task = await run({ url, push: true }, script, { protect: ['README.md', 'theirs*'] });
    for (const name of ['theirs-1', 'theirs-2']) {
      push(task.git!.branch, { [name]: '' });
      expect((await followUp(task)).brief?.evidence.protected).toEqual(['README.md']);
    }
  });

  test('the agent cannot pass off a commit as theirs by pushing it', async () => {
    const script = byRun(`${commit('README.md')}; git push -q origin HEAD; touch more`, 'true');
    const more = { protect: ['README.md'], verify_retries: 1 };
    const task = await run({ url: createRepo(cluster.dir) }, `${script}; ${finish()}`, more);
    expect(task.state_reason).toBe('protected');
  });

  test('a branch that `debrief checkout` left at uncommitted work does not block the push', async () => {
    const url = createRepo(cluster.dir);
    const task = await run({ url, push: true }, byRun(`touch a; ${ask('Go on?')}`, finish()));
    const bundle = join(url, '.git/work.bundle');
    writeFileSync(
      bundle,
      Buffer.from(await (await cluster.client.getBundle(task.id)).arrayBuffer()),
    );
    git(url, 'fetch', '--quiet', bundle, `refs/debrief/snapshot:${task.git?.branch}`);
    expect(await answer(task)).toMatchObject({ status: 'done', git: { pushed: true } });
  });

  test("an agent that drops a person's commit cannot push over it", async () => {
    const { url, push } = createServed(cluster.dir);
    const script = byRun(
      commit('one'),
      commit('two'),
      `git reset -q --hard main; ${commit('three')}`,
    );
    const task = await run({ url, push: true }, `${script}; ${finish()}`);
    const theirs = push(task.git!.branch, { fix: '' });
    await followUp(task);
    expect((await followUp(task)).state_reason).toBe('push');
    expect((await retry(task)).status).toBe('done');
    expect(git(url, 'rev-list', task.git!.branch)).toContain(theirs);
  });

  test('nor over one that it had pulled by itself, in the middle of a run', async () => {
    const { url, push } = createServed(cluster.dir);
    const pushed = gate();
    const script = byRun(
      `echo waiting; ${waitForFile(pushed)}; git pull -q origin shared; ${commit('one')}`,
      `git reset -q --hard origin/main; ${commit('two')}`,
    );
    const repo = { url, branch: 'shared', push: true };
    const { id } = await cluster.client.createTask({
      ...shellTask(`${script}; ${finish()}`),
      repo,
    });
    await waitForLog(cluster, id, /waiting/);
    const theirs = push('shared', { fix: '' });
    writeFileSync(pushed, '');
    const task = await cluster.waitForTask(id);
    expect([task.status, (await followUp(task)).state_reason]).toEqual(['done', 'push']);
    expect(git(url, 'rev-list', 'shared')).toContain(theirs);
  });
});

describe('the target', () => {
  test('that moves while the agent works is left out of the diff after a rebase', async () => {
    const { url, push } = createServed(cluster.dir);
    const moved = gate();
    const script = `${commit('mine')}; echo waiting; ${waitForFile(moved)}; git pull -q --rebase origin main; ${finish()}`;
    const { id } = await cluster.client.createTask({ ...shellTask(script), repo: { url } });
    await waitForLog(cluster, id, /waiting/);
    const main = push('main', { colleague: '' });
    writeFileSync(moved, '');
    const task = await cluster.waitForTask(id);
    expect(task.git).toMatchObject({ base_sha: main, files_changed: 1 });
    expect(await diff(task)).not.toContain('colleague');
  });

  test("is not what the agent's own origin/main says", async () => {
    const script = `${commit('hidden')}; git fetch -q; git update-ref refs/remotes/origin/main HEAD`;
    expect((await run({ url: createRepo(cluster.dir) }, script)).git?.files_changed).toBe(1);
  });

  test('is the ref if that is a branch, and is never the branch to work on', async () => {
    const { url, push } = createServed(cluster.dir);
    push('release', { release: '' });
    expect((await run({ url, ref: 'release' }, 'true')).git?.target).toBe('release');
    await expect(run({ url, ref: 'release', branch: 'release' }, 'true')).rejects.toThrow(
      'repo.branch',
    );
    const onDefault = await run({ url, branch: 'main' }, finish(), { max_attempts: 1 });
    expect(onDefault.error).toContain('main is the target');
  });

  test('stays origin/HEAD in a resumed workspace', async () => {
    const { url, clone, push } = createServed(cluster.dir);
    const task = await run(
      { url },
      byRun(ask('Go on?'), 'git symbolic-ref refs/remotes/origin/HEAD'),
    );
    git(clone, 'push', 'origin', 'main:debrief/other');
    push('main', { later: '' });
    await answer(task);
    expect(await logOf(cluster, task.id)).toBe('refs/remotes/origin/main\n');
  });
});

describe('a retry', () => {
  test('of a failed check or push runs that step alone', async () => {
    const { url } = createServed(cluster.dir);
    const [mended, calls, hook] = [gate(), gate(), join(url, 'hooks/pre-receive')];
    writeFileSync(hook, '#!/bin/sh\necho Closed for today\nexit 1\n', { mode: 0o755 });
    const script = `test ! -e ${calls} && touch ${calls} work && ${finish('Made it.')}`;
    const task = await run({ url, push: true }, script, { verify: `rm ${mended}` });
    expect(task.state_reason).toBe('verify');
    writeFileSync(mended, '');
    expect((await retry(task)).error).toContain('Closed for today');
    rmSync(hook);
    expect(await retry(task)).toMatchObject({
      status: 'done',
      summary: 'Made it.',
      brief: { proof: 'checked' },
      git: { pushed: true, head_sha: task.git?.head_sha },
    });
    await expect(retry(task)).rejects.toThrow('follow-up');
  });

  test('corrects a ref, a folder and a setup', async () => {
    const url = createRepo(cluster.dir, { 'web/page': '' });
    const more = { max_attempts: 1, setup: 'false' };
    const task = await run({ url, ref: 'mian', dir: 'wbe' }, `test -f page && ${finish()}`, more);
    expect(task.error).toContain("couldn't find remote ref mian");
    expect((await retry(task, { repo: { ref: 'main' } })).error).toContain('no folder wbe');
    expect((await retry(task, { repo: { dir: 'web' }, setup: 'true' })).status).toBe('done');
  });
});

describe('a secret that the run was given', () => {
  test.each([
    ['.env.test', 'echo KEY=$DEPLOY_KEY > .env.test'],
    ['trimmed', 'printf "[%s]" $FILE_KEY > trimmed'],
    ['odd', String.raw`echo $DEPLOY_KEY > "$(printf 'odd\342\200\250name')"`],
    ['removed', `${commit('removed', '$DEPLOY_KEY')}; git rm -q removed`],
    ['The message of commit', 'git commit -q --allow-empty -m "Use $DEPLOY_KEY"'],
  ])('is not pushed: %s', async (named, script) => {
    const url = createRepo(cluster.dir);
    const task = await run({ url, push: true }, `touch a z; ${script}; ${finish()}`);
    expect(task).toMatchObject({ state_reason: 'push', error: expect.stringContaining(named) });
    expect(JSON.stringify(task)).not.toContain(SECRET);
    expect(git(url, 'branch', '--list', 'debrief/*')).toBe('');
  });

  test('is not pushed by a later run that was not given it, until it is taken out', async () => {
    const url = createRepo(cluster.dir);
    const script = byRun(
      `echo KEY=$OLD_KEY > .env.test; ${ask('Go on?')}`,
      'test -z "$OLD_KEY" && echo MORE=1 >> .env.test',
      'git reset -q --hard main; touch a',
    );
    const env = { OLD_KEY: 'since-rotated', DEBRIEF_PASS_ENV: 'OLD_KEY', DEBRIEF_LABELS: 'keys' };
    const old = await cluster.startRunner(env);
    const asked = await run({ url, push: true }, `${script}; ${finish()}`, { needs: ['keys'] });
    await old.end();
    const next = await cluster.startRunner({ DEBRIEF_LABELS: 'keys' });
    const task = await answer(asked);
    expect(task).toMatchObject({
      state_reason: 'push',
      error: expect.stringContaining('.env.test'),
    });
    expect((await retry(task)).state_reason).toBe('push');
    expect((await followUp(task)).git?.pushed).toBe(true);
    await next.end();
  });
});

test('an empty repository takes its first commits, across a question', async () => {
  const url = mkdtempSync(join(cluster.dir, 'empty-'));
  git(url, 'init', '--quiet', '--bare', '--initial-branch=trunk');
  const script = byRun(
    `touch draft; ${ask('Go on?')}`,
    `${commit('one')}; ${finish()}`,
    `touch two; ${finish()}`,
  );
  const task = await followUp(await answer(await run({ url, push: true }, script)));
  expect(task).toMatchObject({
    status: 'done',
    git: { target: 'trunk', files_changed: 3, pushed: true },
  });
  expect(git(url, 'log', '--format=%s', task.git!.branch)).toBe(
    'A scripted task\nA scripted task\none',
  );
});

describe('start_from', () => {
  test("takes the parent's work as it was when the child was released", async () => {
    const script = byRun(`touch whole; ${finish()}`, 'touch half; echo started; sleep 300');
    const parent = await run({ url: createRepo(cluster.dir) }, script);
    const ready = gate();
    const child = await run(undefined, `ls; ${finish()}`, {
      start_from: parent.id,
      setup: `test -e ${ready}`,
    });
    await cluster.client.sendMessage(parent.id, { content: 'More' });
    await waitForLog(cluster, parent.id, /started/);
    await cluster.client.cancel(parent.id);
    await cluster.waitForTask(parent.id, (task) => task.git?.files_changed === 2);
    writeFileSync(ready, '');
    expect((await retry(child)).git).toMatchObject({
      branch: `debrief/${child.id}`,
      files_changed: 1,
    });
    expect(await logOf(cluster, child.id)).toMatch(/^README.md\nwhole\n/);
  });

  test.each(['cancelled and pinned', 'pinned'])(
    'passes over a step that was %s before it ran',
    async (how) => {
      const { client } = cluster;
      const a = await run(undefined, byRun(ask('Go on?'), `touch from-a; ${finish()}`));
      const b = await client.createTask({ ...shellTask('touch from-b'), start_from: a.id });
      const c = await client.createTask({ ...shellTask(`ls; ${finish()}`), start_from: b.id });
      if (how !== 'pinned') await client.cancel(b.id);
      await client.pin(b.id, { status: 'done' });
      await answer(a);
      await cluster.waitForTask(c.id, ({ status }) => status === 'done');
      expect(await logOf(cluster, c.id)).toMatch(/^from-a\nOutcome/);
      expect([(await client.getTask(b.id)).status, await runsOf(cluster, b.id)]).toEqual([
        'done',
        [],
      ]);
    },
  );
});

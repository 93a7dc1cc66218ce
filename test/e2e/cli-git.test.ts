import { mkdtempSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, jest, test } from '@jest/globals';
import { adjustToCheckout } from '../../cli/src/client/current-checkout.ts';
import { cliOf, runProgram } from '../support/cli.ts';
import { commitFiles, createRepo, git } from '../support/git.ts';
import { cleanEnv } from '../support/processes.ts';
import { ask, byRun, finish, shellTask } from '../support/shell-agent.ts';
import { useCluster } from '../support/use-cluster.ts';

const cluster = useCluster();
const { debrief, json } = cliOf(cluster);
const read = (folder: string, name: string) => readFileSync(join(folder, name), 'utf8');
const scripted = (script: string) => [shellTask(script).instructions, '--agent', 'shell'];
const workOn = (url: string, script: string) =>
  cluster.runTask({ ...shellTask(script), repo: { url } });

describe('run, inside a checkout', () => {
  test('starts from HEAD, and warns of uncommitted work', async () => {
    const repo = createRepo(cluster.dir, { 'src/a.txt': 'a' });
    const options = { cwd: join(repo, 'src') };
    expect((await debrief(['run', 'Work'], options)).stderr).not.toContain('uncommitted');
    writeFileSync(join(repo, 'src/a.txt'), 'edited');
    const { stdout, stderr } = await debrief(['run', 'Work', '--json'], options);
    expect(JSON.parse(stdout).repo).toEqual({
      url: repo,
      ref: git(repo, 'rev-parse', 'HEAD'),
      target: 'main',
    });
    expect(stderr).toContain('uncommitted');
  });

  test('leaves the checkout out with --no-repo and --start-from', async () => {
    const cwd = createRepo(cluster.dir);
    const first = await json(['run', 'Work', '--no-repo'], { cwd });
    const second = await json(['run', 'More', '--start-from', first.id], { cwd });
    expect([first.repo, second.repo, second.start_from]).toEqual([undefined, undefined, first.id]);
  });

  test('works in a repository that has no commit yet', async () => {
    const cwd = mkdtempSync(join(cluster.dir, 'new-'));
    git(cwd, 'init', '--initial-branch=trunk');
    const task = await json(['run', ...scripted(`touch first; ${finish()}`), '--wait'], { cwd });
    expect(task).toMatchObject({ status: 'done', git: { target: 'trunk', files_changed: 1 } });
    await json(['checkout', task.id], { cwd });
    expect(git(cwd, 'ls-files')).toBe('first');
  });

  test('in a subfolder says that it works from the top, and starts there with --dir', async () => {
    const repo = createRepo(cluster.dir, { 'packages/billing/only.sh': 'test -f made -a -f set' });
    const options = { cwd: join(repo, 'packages/billing') };
    const args = [
      ...scripted(`touch made; ${finish()}`),
      '--setup',
      'touch set',
      '--verify',
      'sh only.sh',
      '--wait',
    ];
    const { stderr } = await debrief(['run', ...args], options);
    expect(stderr).toMatch(/from the top .* packages\/billing.* --dir/);
    expect(await json(['run', '--dir', ...args], options)).toMatchObject({
      status: 'done',
      repo: { dir: 'packages/billing' },
    });
  });

  test('says where --push pushes to, and checks out a branch of my choosing', async () => {
    const cwd = createRepo(cluster.dir);
    const args = [
      'run',
      ...scripted(`echo a > a; ${finish()}`),
      '--push',
      '--branch',
      'fix/a',
      '--wait',
      '--json',
    ];
    const { stdout, stderr } = await debrief(args, { cwd });
    const { id } = JSON.parse(stdout);
    expect(stderr).toContain(`only to this checkout, ${cwd}`);
    expect((await debrief(['show', id])).stdout).toContain(`(+1 -0), for main, pushed to ${cwd}`);
    expect(await json(['checkout', id], { cwd })).toMatchObject({ branch: 'fix/a' });
  });

  test("sends a server on another machine the upstream's address, if HEAD is there", async () => {
    const origin = createRepo(cluster.dir);
    const url = `${origin}-clone`;
    git(cluster.dir, 'clone', origin, url);
    const notes = jest.spyOn(console, 'error').mockImplementation(() => {});
    const adjusted = async () => {
      const repo = { url, ref: git(url, 'rev-parse', 'HEAD'), target: 'main' };
      const requests = [{ instructions: 'Work', repo }];
      await adjustToCheckout({ ...repo, branch: 'main' }, requests, { runnersAreHere: false });
      return repo;
    };
    expect(await adjusted()).toMatchObject({ url: origin, target: 'main' });
    commitFiles(url, { unpushed: '' });
    expect(await adjusted()).toMatchObject({ url });
    expect(notes.mock.calls.flat()).toEqual([
      expect.stringContaining(`starts from ${origin}.`),
      expect.stringContaining(`must be able to read ${url}.`),
    ]);
    notes.mockRestore();
  });
});

test('retry corrects a wrong address, and then a wrong check', async () => {
  const url = createRepo(cluster.dir);
  const task = { ...shellTask(`touch a; ${finish()}`), verify: 'false', max_attempts: 1 };
  const { id } = await cluster.runTask({ ...task, repo: { url: `${url}-typo` } });
  await debrief(['retry', id, '--repo', url, '--wait']);
  expect(await json(['retry', id, '--verify', 'test -f a', '--wait'])).toMatchObject({
    status: 'done',
    repo: { url },
  });
});

test('diff gives a patch that git applies, binary files too', async () => {
  const cwd = createRepo(cluster.dir);
  const { id } = await workOn(cwd, `echo More >> README.md; printf '\\0\\1' > a.bin; ${finish()}`);
  const input = (await debrief(['diff', id])).stdout;
  await runProgram(['git', 'apply'], { cwd, input, env: cleanEnv(cwd) });
  expect([read(cwd, 'README.md'), read(cwd, 'a.bin')]).toEqual(['Hello\nMore\n', '\0\u0001']);
});

describe('checkout', () => {
  test('follows a task from its uncommitted work to its end', async () => {
    const cwd = createRepo(cluster.dir);
    const { id } = await workOn(
      cwd,
      byRun(`echo draft > a.txt; ${ask('Go on?')}`, `echo final > a.txt; ${finish()}`),
    );
    expect(await json(['checkout', id], { cwd })).toMatchObject({
      folder: cwd,
      branch: `debrief/${id}`,
    });
    expect(read(cwd, 'a.txt')).toBe('draft\n');

    const done = await json(['answer', id, 'Yes', '--wait']);
    expect(await json(['checkout', id], { cwd })).toMatchObject({ sha: done.git.head_sha });
    expect([read(cwd, 'a.txt'), git(cwd, 'status', '--porcelain')]).toEqual(['final\n', '']);
  });

  test.each(['README.md', 'untracked.txt', 'ignored.txt'])(
    'never overwrites my %s',
    async (name) => {
      const cwd = createRepo(cluster.dir, {
        'README.md': 'Hello\n',
        '.gitignore': 'ignored.txt\n',
      });
      const { id } = await workOn(cwd, `echo theirs > ${name}; git add -f ${name}; ${finish()}`);
      writeFileSync(join(cwd, name), 'mine');
      expect(await debrief(['checkout', id], { cwd })).toMatchObject({
        exitCode: 1,
        stderr: expect.stringContaining(name),
      });
      expect([read(cwd, name), git(cwd, 'branch', '--show-current')]).toEqual(['mine', 'main']);
    },
  );

  test('never drops a commit of mine, nor moves a branch under another work tree', async () => {
    const cwd = createRepo(cluster.dir);
    const { id } = await workOn(cwd, `echo $DEBRIEF_RUN > a.txt; ${finish()}`);
    await json(['checkout', id], { cwd });
    const mine = commitFiles(cwd, { 'mine.txt': 'mine' });
    expect(await json(['checkout', id], { cwd })).toMatchObject({ sha: mine });

    // That run takes in my commit, but not the one that I make after it.
    await json(['say', id, 'More', '--wait']);
    const later = commitFiles(cwd, { 'later.txt': 'mine' });
    expect((await debrief(['checkout', id], { cwd })).stderr).toContain('commits of your own');
    git(cwd, 'worktree', 'add', `${cwd}-other`, 'main');
    expect((await debrief(['checkout', id], { cwd: `${cwd}-other` })).stderr).toContain(
      'is checked out in',
    );
    expect(git(cwd, 'rev-parse', 'HEAD')).toBe(later);
  });

  test('catches up a clone that is behind, and refuses an unrelated repository', async () => {
    const origin = createRepo(cluster.dir);
    const cwd = `${origin}-clone`;
    git(cluster.dir, 'clone', origin, cwd);
    commitFiles(origin, { 'later.txt': 'later' });
    const { id } = await workOn(origin, `touch a.txt; ${finish()}`);
    await json(['checkout', id], { cwd });
    expect(read(cwd, 'later.txt')).toBe('later');

    for (const elsewhere of [createRepo(cluster.dir), cluster.dir]) {
      expect((await debrief(['checkout', id], { cwd: elsewhere })).stderr).toContain(
        `a clone of ${origin}`,
      );
    }
  });

  test('puts the files of a task without a repository in a new folder', async () => {
    const { id } = await cluster.runTask(shellTask(`echo $DEBRIEF_RUN > a.txt; ${finish()}`));
    const { folder } = await json(['checkout', id]);
    expect([folder, read(folder, 'a.txt')]).toEqual([join(cluster.dir, `debrief-${id}`), '1\n']);
    await json(['say', id, 'More', '--wait']);
    await json(['checkout', id]);
    expect(read(folder, 'a.txt')).toBe('2\n');
  });

  test('brings Git LFS content that was never pushed', async () => {
    const cwd = createRepo(cluster.dir, { '.gitattributes': '*.png filter=lfs -text\n' });
    const { id } = await workOn(cwd, `echo pixels > logo.png; ${finish()}`);
    await json(['checkout', id], { cwd });
    expect([read(cwd, 'logo.png'), git(cwd, 'show', 'HEAD:logo.png')]).toEqual([
      'pixels\n',
      expect.stringContaining('oid sha256:'),
    ]);
  });

  test('says so when a task changed nothing', async () => {
    const { id } = await cluster.runTask(shellTask(finish()));
    expect((await debrief(['checkout', id])).stderr).toContain('nothing to check out');
    expect(await debrief(['diff', id])).toMatchObject({ exitCode: 0, stdout: '' });
  });
});

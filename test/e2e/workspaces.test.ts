import { once } from 'node:events';
import {
  chmodSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  writeFileSync,
} from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { describe, expect, test } from '@jest/globals';
import { logOf, runsOf } from '../support/artifacts.ts';
import { commitFiles, createRepo, git } from '../support/git.ts';
import { ask, byRun, finish, shellTask } from '../support/shell-agent.ts';
import { useCluster } from '../support/use-cluster.ts';

const cluster = useCluster();

async function download(response: Promise<Response>): Promise<string> {
  const path = join(mkdtempSync(join(cluster.dir, 'download-')), 'file');
  writeFileSync(path, Buffer.from(await (await response).arrayBuffer()));
  return path;
}

async function followUp(id: string) {
  await cluster.client.sendMessage(id, { content: 'Again' });
  return cluster.waitForTask(id);
}

describe('a repository', () => {
  const WORK = String.raw`echo one > one.txt; git add .; git commit -qm One; echo edit >> README.md; printf '\000\377' > 'bin ü'`;

  test('gets the work on a branch, with leftovers committed, as a patch and as a bundle', async () => {
    const url = createRepo(cluster.dir);
    const base = git(url, 'rev-parse', 'HEAD');
    const task = await cluster.runTask({ ...shellTask(`${WORK}; ${finish()}`), repo: { url } });
    const branch = `debrief/${task.id}`;
    expect(task.git).toMatchObject({ branch, base_sha: base, pushed: false, files_changed: 3 });
    expect([git(url, 'status', '--porcelain'), git(url, 'branch', '--list', branch)]).toEqual([
      '',
      '',
    ]);

    git(url, 'fetch', await download(cluster.client.getBundle(task.id)), `${branch}:${branch}`);
    expect(git(url, 'rev-parse', branch)).toBe(task.git?.head_sha);
    expect(git(url, 'log', '--format=%s by %an', `main..${branch}`)).toBe(
      'A scripted task by Debrief\nOne by Debrief',
    );
    git(url, 'apply', '--index', await download(cluster.client.getDiff(task.id)));
    expect(git(url, 'write-tree')).toBe(git(url, 'rev-parse', `${branch}^{tree}`));
  });

  test('comes back after a question as it was left', async () => {
    const url = createRepo(cluster.dir, {
      'README.md': 'Hello\n',
      '.gitignore': '*.log\n',
      'kept.log': '',
      gone: '',
    });
    const state =
      'git branch --show-current; git log --format=%H; git status --porcelain; git ls-files; cat README.md';
    const script = byRun(`${WORK}; rm gone; touch new.log; ${state}; ${ask('More?')}`, state);
    const { id } = await cluster.runTask({ ...shellTask(script), repo: { url } });
    commitFiles(url, { 'later.txt': 'The base must not move.' });
    await cluster.client.answer(id, { answer: 'No' });
    await cluster.waitForTask(id);
    const before = await logOf(cluster, id, { run: 1 });
    expect(before).toMatch(/ M README.md\n D gone\n[^]*kept.log/);
    expect(await logOf(cluster, id, { run: 2 })).toBe(before);
  });

  test('is fetched afresh at a branch, a tag, a commit or its HEAD', async () => {
    const url = createRepo(cluster.dir);
    const baseOf = async (ref?: string) =>
      (await cluster.runTask({ ...shellTask('true'), repo: { url, ref } })).git?.base_sha;
    const first = git(url, 'rev-parse', 'HEAD');
    git(url, 'tag', '--annotate', '--message', 'One', 'v1');
    expect(await baseOf('main')).toBe(first);
    const second = commitFiles(url, { two: '' });
    git(url, 'checkout', '--detach');
    const loose = commitFiles(url, { three: '' });
    const bases = await Promise.all(
      ['main', 'v1', first.slice(0, 10), loose, undefined].map(baseOf),
    );
    expect(bases).toEqual([second, first, first, loose, loose]);
  });

  test('is fetched when only a tag or its default branch has changed', async () => {
    const url = createRepo(cluster.dir);
    const seen = async () => {
      const script = 'git tag; git symbolic-ref --short refs/remotes/origin/HEAD';
      return logOf(cluster, (await cluster.runTask({ ...shellTask(script), repo: { url } })).id);
    };
    git(url, 'branch', 'next');
    expect(await seen()).toBe('origin/main\n');
    git(url, 'tag', '--annotate', '--message', 'One', 'v1');
    expect(await seen()).toBe('v1\norigin/main\n');
    git(url, 'checkout', 'next');
    expect(await seen()).toBe('v1\norigin/next\n');
  });

  test('is fetched again after a killed git left a lock in its mirror', async () => {
    const task = { ...shellTask(finish()), repo: { url: createRepo(cluster.dir) } };
    await cluster.runTask({
      ...task,
      setup: `for m in ../mirrors/*; do grep -qs ${task.repo.url} $m/FETCH_HEAD && touch $m/refs/heads/main.lock; done; true`,
    });
    commitFiles(task.repo.url, { two: '' });
    const { id, status } = await cluster.runTask(task);
    expect(status).toBe('done');
    expect(await runsOf(cluster, id)).toMatchObject([
      { reason: 'workspace' },
      { outcome: 'completed' },
    ]);
  });

  test('may be a shallow clone, as in CI', async () => {
    const origin = createRepo(cluster.dir);
    const head = commitFiles(origin, { two: '' });
    const url = join(cluster.dir, 'shallow');
    git(cluster.dir, 'clone', '--depth=1', `file://${origin}`, url);
    const { id } = await cluster.runTask({
      ...shellTask('echo more >> two; cat two'),
      repo: { url, ref: head },
    });
    expect((await followUp(id)).git).toMatchObject({ base_sha: head, files_changed: 1 });
    expect(await logOf(cluster, id)).toBe('more\nmore\n');
  });

  test("that is wrong fails with git's reason, after its attempts", async () => {
    const url = createRepo(cluster.dir);
    const [noRepo, noRef] = await Promise.all([
      cluster.runTask({
        ...shellTask('true'),
        repo: { url: join(cluster.dir, 'nowhere') },
        max_attempts: 2,
      }),
      cluster.runTask({
        ...shellTask('true'),
        repo: { url, ref: 'no-such-branch' },
        max_attempts: 1,
      }),
    ]);
    expect(noRepo).toMatchObject({ state: 'failed', state_reason: 'workspace' });
    expect(noRepo.error).toMatch(/nowhere' does not appear to be a git repository/);
    expect(await runsOf(cluster, noRepo.id)).toHaveLength(2);
    expect(noRef.error).toContain("couldn't find remote ref no-such-branch");
  });

  test('is reached with the credentials in its URL, which show nowhere', async () => {
    const source = createRepo(cluster.dir);
    git(source, 'update-server-info');
    const server = createServer((request, response) => {
      const file = join(source, '.git', new URL(request.url!, 'http://localhost').pathname);
      if (request.headers.authorization !== `Basic ${btoa('bot:right-password')}`) {
        response.writeHead(401, { 'www-authenticate': 'Basic realm="git"' }).end();
      } else if (existsSync(file)) response.end(readFileSync(file));
      else response.writeHead(404).end();
    }).listen(0, '127.0.0.1');
    await once(server, 'listening');
    const host = `127.0.0.1:${(server.address() as AddressInfo).port}`;
    const run = (password: string) =>
      cluster.runTask({
        ...shellTask('cat README.md .git/config; env'),
        repo: { url: `http://bot:${password}@${host}/` },
        max_attempts: 1,
      });
    const [right, wrong] = await Promise.all([
      run('right-password'),
      run('wrong-password'),
    ]).finally(() => server.close());

    expect([right.state, right.repo?.url]).toEqual(['completed', `http://${host}/`]);
    expect(wrong.error).toContain('Authentication failed');
    const log = await logOf(cluster, right.id);
    expect(log).toMatch(/^Hello/);
    const shown = [
      right,
      wrong,
      log,
      await runsOf(cluster, wrong.id),
      cluster.runners[0]!.output(),
      cluster.api.output(),
    ];
    expect(JSON.stringify(shown)).not.toMatch(/-password|\[masked\]@/);
  });

  test("has no hook run by Debrief's own commands", async () => {
    const mark = join(cluster.dir, 'hook-ran');
    const hooks = `for h in pre-commit post-commit pre-push reference-transaction post-index-change; do printf '#!/bin/sh\\ntouch ${mark}\\n' > .git/hooks/$h; chmod +x .git/hooks/$h; done`;
    const task = await cluster.runTask({
      ...shellTask(`${hooks}; touch new`),
      repo: { url: createRepo(cluster.dir), push: true },
    });
    expect([task.git?.pushed, existsSync(mark)]).toEqual([true, false]);
  });

  test('says in the evidence what could not be saved', async () => {
    const script = `echo x >> README.md; git stash -q; git init -q nested; touch nested/file; ${finish()}`;
    const task = await cluster.runTask({
      ...shellTask(script),
      repo: { url: createRepo(cluster.dir) },
    });
    expect(task.brief?.evidence.notes).toEqual([
      'The repository in nested/ was saved as plain files, without its history.',
      "Stashed changes were not saved to the task's branch. The stash is kept.",
    ]);
  });
});

describe('an agent that leaves its branch', () => {
  const commit = (name: string) => `echo ${name} > ${name}; git add .; git commit -qm ${name}`;

  test.each([
    ['for an older commit', `${commit('one')}; git checkout -q HEAD^`, ['one']],
    ['and edits there', `${commit('one')}; git checkout -q HEAD^; touch two`, ['one', 'two']],
    ['for a new one', `${commit('one')}; git checkout -qb own; ${commit('two')}`, ['one', 'two']],
    [
      'for a rival',
      `${commit('one')}; git checkout -qb own HEAD^; ${commit('two')}`,
      ['one', 'two'],
    ],
    ['for an orphan', `${commit('one')}; git checkout -q --orphan own; touch two`, ['one', 'two']],
    ['and deletes it', `git checkout -qb own; git branch -qD @{-1}; ${commit('one')}`, ['one']],
  ])('%s loses no work', async (_, script, files) => {
    const url = createRepo(cluster.dir);
    const task = await cluster.runTask({
      ...shellTask(`${script}; ${finish()}`),
      repo: { url, push: true },
      verify: 'test -f one',
    });
    expect(task.status).toBe('done');
    expect(git(url, 'diff', '--name-only', 'main', task.git!.branch).split('\n')).toEqual(files);
  });
});

describe('a checkpoint', () => {
  test('holds the files of nested repositories, at any depth', async () => {
    const nest =
      'git init -q app; cd app; touch one; git add .; git -c user.name=a -c user.email=a@b.c commit -qm One; git init -q lib; touch lib/two';
    const { id } = await cluster.runTask(
      shellTask(byRun(nest, 'touch app/three; find . -type f | sort')),
    );
    await followUp(id);
    expect(await logOf(cluster, id)).toBe('./app/lib/two\n./app/one\n./app/three\n');
    expect(await (await cluster.client.getDiff(id)).text()).toContain('b/app/three');
  });

  test('that fails does not take the question with it', async () => {
    const task = await cluster.runTask({
      ...shellTask(`rm -rf .git; ${ask('Start over?')}`),
      repo: { url: createRepo(cluster.dir) },
    });
    expect(task.question?.content).toBe('Start over?');
    expect(task.brief?.evidence.notes).toEqual([expect.stringContaining('was not saved')]);
  });

  test('is stored before the check begins', async () => {
    const { id } = await cluster.client.createTask({
      ...shellTask('touch work'),
      repo: { url: createRepo(cluster.dir) },
      verify: 'sleep 300',
    });
    expect((await cluster.waitForTask(id, (task) => task.git)).state).toBe('running');
    await cluster.client.cancel(id);
  });

  test('of a deleted task is not silently done without', async () => {
    const parent = await cluster.runTask(shellTask(ask('Well?')));
    const child = await cluster.client.createTask({
      ...shellTask(finish()),
      start_from: parent.id,
      setup: 'exit 1',
      max_attempts: 1,
    });
    await cluster.client.pin(parent.id, { status: 'done' });
    await cluster.waitForTask(child.id, ({ state }) => state === 'failed');
    await cluster.client.pin(child.id, { status: 'done' });
    await cluster.client.deleteTask(parent.id);
    await cluster.client.retry(child.id);
    expect((await cluster.waitForTask(child.id)).error).toContain('which was deleted');
  });
});

describe('a push', () => {
  test("overwrites the task's own commits, but never a person's", async () => {
    const url = createRepo(cluster.dir);
    const script = `${byRun('echo 1 > work', 'git commit -q --amend -m Reworded', 'echo 3 > work')}; ${finish()}`;
    const first = await cluster.runTask({ ...shellTask(script), repo: { url, push: true } });
    const branch = `debrief/${first.id}`;
    expect(first.git).toMatchObject({ pushed: true, head_sha: git(url, 'rev-parse', branch) });

    expect((await followUp(first.id)).status).toBe('done');
    expect(git(url, 'log', '--format=%s', `main..${branch}`)).toBe('Reworded');

    git(url, 'checkout', '--quiet', branch);
    const theirs = commitFiles(url, { review: 'A fix by a person' });
    git(url, 'checkout', '--quiet', 'main');
    expect(await followUp(first.id)).toMatchObject({ status: 'done', git: { pushed: true } });
    expect(git(url, 'rev-parse', `${branch}^`)).toBe(theirs);
  });
});

describe('a plain folder', () => {
  test('stays plain, keeps its files between runs, and gives a patch', async () => {
    const { id } = await cluster.runTask(
      shellTask('ls -A; mkdir -p src; echo $DEBRIEF_RUN >> src/runs'),
    );
    await followUp(id);
    expect(await logOf(cluster, id)).toBe('src\n');
    const target = mkdtempSync(join(cluster.dir, 'target-'));
    git(target, 'apply', await download(cluster.client.getDiff(id)));
    expect(readFileSync(join(target, 'src/runs'), 'utf8')).toBe('1\n2\n');
  });

  test('that stays empty runs no git command', async () => {
    await cluster.runners[0]!.end();
    // A runner would run git for the earlier tests' unmerged work, to see whether it still merges.
    await cluster.db.collection('tasks').deleteMany({});
    const [bin, calls] = [join(cluster.dir, 'bin'), join(cluster.dir, 'git-calls')];
    mkdirSync(bin);
    writeFileSync(join(bin, 'git'), `#!/bin/sh\ntouch ${calls}\nexec /usr/bin/git "$@"\n`);
    chmodSync(join(bin, 'git'), 0o755);
    await cluster.startRunner({ PATH: `${bin}:/usr/bin:/bin` });
    expect((await cluster.runTask(shellTask(finish()))).status).toBe('done');
    expect(existsSync(calls)).toBe(false);
    await cluster.runTask(shellTask('touch file'));
    expect(existsSync(calls)).toBe(true);
  });
});

import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { CreateTask, Task } from '@debrief/shared/client';
import type { TaskRecord } from '@debrief/shared/task';
import { describe, expect, test } from '@jest/globals';
import { logOf, runsOf } from '../support/artifacts.ts';
import { cliOf } from '../support/cli.ts';
import { commitFiles, createRepo, git } from '../support/git.ts';
import { commitsOn, createOrigin, doing, isMerged, isSettled } from '../support/landing.ts';
import { addSubmodule } from '../support/repositories.ts';
import {
  ask,
  byRun,
  claudeRecord,
  finalMessage,
  finish,
  printRecords,
  shellTask,
  waitForFile,
} from '../support/shell-agent.ts';
import { useCluster } from '../support/use-cluster.ts';
import { until } from '../support/wait.ts';

const cluster = useCluster({ env: { DEBRIEF_POLL_SECONDS: '1' } });

let marks = 0;
const newMark = () => join(cluster.dir, `mark-${++marks}`);
const inMerge = (command: string) => `[ "$DEBRIEF_RUN_KIND" != merge ] || { ${command}; }`;
const kindsOf = async (id: string) => (await runsOf(cluster, id)).map(({ kind }) => kind);
const show = (repo: string, path: string) => git(repo, 'show', `main:${path}`);

/** Keeps both sides of every conflict. */
const RESOLVE = "sed -i '/^[<=>]\\{7\\}/d' list.txt; git commit -qam Resolved";

async function done(url: string, script: string, fields: Partial<CreateTask> = {}) {
  const task = await cluster.runTask({ ...doing(script), repo: { url }, ...fields });
  expect(task).toMatchObject({ status: 'done' });
  return task;
}

async function mergeAndWait({ id }: Task, request = {}) {
  await cluster.client.merge(id, request);
  return cluster.waitForTask(id, isSettled);
}

function pushAs(clone: string, files: Record<string, string>) {
  git(clone, 'pull', '--quiet', '--rebase', 'origin', 'main');
  const commit = commitFiles(clone, files);
  git(clone, 'push', '--quiet', 'origin', 'main');
  return commit;
}

test('a merge checks the work together with the latest target, and pushes exactly that', async () => {
  const { url, clone } = createOrigin(cluster.dir);
  const seen = newMark();
  const task = await done(url, 'echo a > a.txt', {
    name: 'Fixes #1 for @ana',
    setup: 'echo made > by-setup.txt',
    verify: `test -f by-setup.txt && git rev-parse HEAD > '${seen}' && echo x > by-verify.txt`,
  });
  expect(task.landing).toEqual({ state: 'ready' });
  const theirs = pushAs(clone, { 'b.txt': 'b\n' });

  const reply = await cluster.request(`/api/tasks/${task.id}/merge`, { method: 'POST' });
  expect([reply.status, ((await reply.json()) as Task).landing?.state]).toEqual([202, 'merging']);
  const merged = await cluster.waitForTask(task.id, isMerged);

  const sha = git(url, 'rev-parse', 'main');
  expect(merged).toMatchObject({
    status: 'done',
    landing: { sha },
    summary: task.summary,
    brief: task.brief!,
  });
  expect(readFileSync(seen, 'utf8').trim()).toBe(sha);
  expect(git(url, 'log', '-1', '--format=%P', 'main')).toBe(`${theirs} ${task.git?.head_sha}`);
  expect(git(url, 'ls-tree', '--name-only', 'main')).toBe('README.md\na.txt\nb.txt');
  expect(git(url, 'log', '-1', '--format=%s', 'main')).toBe('Fixes #\u200b1 for @\u200bana');
  expect(await kindsOf(task.id)).toEqual(['work', 'merge']);
  expect(await logOf(cluster, task.id)).toContain('Outcome: finished');
  expect((await cluster.client.getHistory(task.id)).data.at(-1)).toMatchObject({
    action: 'merged',
    by: 'tester',
  });

  const stored = await cluster.db.collection<TaskRecord>('tasks').findOne({ id: task.id });
  expect(stored?.outbox?.map(({ status }) => status)).toEqual(['done']);
  expect((await cluster.client.merge(task.id)).landing).toEqual(merged.landing);
  const listed = await cluster.client.listTasks({
    landing: ['merged', 'closed'],
    id_prefix: task.id,
  });
  expect(listed.data).toHaveLength(1);
  expect((await cluster.client.listTasks({ landing: 'ready', id_prefix: task.id })).data).toEqual(
    [],
  );
});

test('work that goes on after a squash is merged again, even where it undoes the first', async () => {
  const { url } = createOrigin(cluster.dir);
  const start = git(url, 'rev-parse', 'main');
  const task = await done(url, byRun('echo 1 > a.txt; echo 1 > b.txt', 'echo 2 > a.txt; rm b.txt'));
  await mergeAndWait(task, { method: 'squash', head_sha: task.git?.head_sha });
  expect(git(url, 'log', '-1', '--format=%P', 'main')).toBe(start);

  await cluster.client.sendMessage(task.id, { content: 'Once more.' });
  expect((await cluster.waitForTask(task.id)).landing).toEqual({ state: 'ready' });
  expect(await mergeAndWait(task, { method: 'squash' })).toMatchObject({
    landing: { state: 'merged' },
  });
  expect([show(url, 'a.txt'), git(url, 'ls-tree', '--name-only', 'main')]).toEqual([
    '2',
    'README.md\na.txt',
  ]);
});

test('a merge is refused unless the task is done, has work, and has the head that was named', async () => {
  const { url } = createOrigin(cluster.dir);
  const [task, idle, asking] = await Promise.all([
    done(url, 'echo a > a.txt'),
    done(url, 'true'),
    cluster.runTask({ ...shellTask(ask('Which?')), repo: { url } }),
  ]);
  const { client } = cluster;
  expect(idle.landing).toBeUndefined();
  await expect(client.merge(idle.id)).rejects.toMatchObject({ problem: { status: 409 } });
  await expect(client.merge(asking.id)).rejects.toMatchObject({ problem: { status: 409 } });
  await expect(client.merge(task.id, { head_sha: task.git?.base_sha })).rejects.toThrow(
    task.git?.head_sha,
  );
  await expect(client.merge(task.id, { method: 'rebase' as never })).rejects.toMatchObject({
    problem: { status: 400 },
  });

  expect((await client.close(task.id)).landing).toEqual({ state: 'closed' });
  expect(await mergeAndWait(task)).toMatchObject({ landing: { state: 'merged' } });
  await expect(client.close(task.id)).rejects.toMatchObject({ problem: { status: 409 } });
});

test('a target that moves during the check is checked again, and one that is rewound stays so', async () => {
  const { url, clone } = createOrigin(cluster.dir);
  const start = git(url, 'rev-parse', 'main');
  const [started, go] = [newMark(), newMark()];
  const task = await done(url, 'echo a > a.txt', {
    verify: inMerge(`touch '${started}'; ${waitForFile(go)}`),
  });
  pushAs(clone, { 'leaked.txt': 'oops\n' });
  await cluster.client.merge(task.id);
  await until('the check', () => existsSync(started));
  expect(await cluster.client.getTask(task.id)).toMatchObject({
    state: 'running',
    landing: { state: 'merging' },
  });
  git(url, 'update-ref', 'refs/heads/main', start);
  writeFileSync(go, '');

  await cluster.waitForTask(task.id, isMerged);
  expect(git(url, 'ls-tree', '--name-only', 'main')).toBe('README.md\na.txt');
  expect(await kindsOf(task.id)).toEqual(['work', 'merge', 'merge']);
});

test('a merge that is cancelled during its check pushes nothing, and frees its turn', async () => {
  const { url } = createOrigin(cluster.dir);
  const started = newMark();
  const [slow, next] = await Promise.all([
    done(url, 'echo a > a.txt', { verify: inMerge(`touch '${started}'; sleep 600`) }),
    done(url, 'echo b > b.txt'),
  ]);
  await cluster.client.merge(slow.id);
  await until('the check', () => existsSync(started));
  expect((await cluster.client.merge(next.id)).landing?.detail).toContain('turn');
  await cluster.client.cancel(slow.id);
  await cluster.waitForTask(next.id, isMerged);
  expect(await cluster.waitForTask(slow.id, ({ runner }) => !runner)).toMatchObject({
    status: 'done',
    landing: { state: 'ready' },
  });
  expect(git(url, 'ls-tree', '--name-only', 'main')).toBe('README.md\nb.txt');
});

test('a merge goes on while its agent is held, even with more tasks behind the hold than slots', async () => {
  const { url } = createOrigin(cluster.dir);
  const claude = (script: string) => shellTask(script, 'shell-claude');
  const success = printRecords(claudeRecord.text(finalMessage()), claudeRecord.result());
  const task = await done(url, '', claude(`echo a > a.txt; ${success}`));

  const result = `Claude AI usage limit reached|${Math.round(Date.now() / 1000) + 3600}`;
  const limited = claude(printRecords(claudeRecord.result({ is_error: true, result })));
  const held = await Promise.all(
    Array.from({ length: 6 }, () => cluster.client.createTask(limited)),
  );
  for (const { id } of held) await cluster.waitForTask(id, ({ held_until }) => held_until);

  expect((await mergeAndWait(task)).landing?.state).toBe('merged');
  expect((await cluster.client.listHolds()).data).toHaveLength(1);
  for (const { id } of held) await cluster.client.cancel(id);
  await cluster.client.deleteHolds();
});

describe('a conflict', () => {
  async function conflicting(later: string, fields?: Partial<CreateTask>) {
    const origin = createOrigin(cluster.dir, { 'list.txt': 'first\n' });
    const task = await done(origin.url, byRun('echo ours >> list.txt', later), fields);
    pushAs(origin.clone, { 'list.txt': 'first\ntheirs\n' });
    return { ...origin, task };
  }

  test('is seen by itself, goes back to the agent, and is then merged', async () => {
    const prompt = newMark();
    const { url, task } = await conflicting(`echo "$REST" > '${prompt}'; ${RESOLVE}`, {
      verify: 'true',
    });
    const seen = await cluster.waitForTask(
      task.id,
      ({ landing }) => landing?.state === 'conflicts',
    );
    expect(seen).toMatchObject({
      status: 'done',
      landing: { detail: expect.stringContaining('list.txt') },
    });

    const merged = await mergeAndWait(task);
    expect(merged).toMatchObject({
      landing: { state: 'merged' },
      interactions: [{ type: 'follow_up', by: 'debrief' }],
    });
    expect(show(url, 'list.txt')).toBe('first\nours\ntheirs');
    expect(readFileSync(prompt, 'utf8')).toMatch(/not from the user[\s\S]*list\.txt/);
    expect(await kindsOf(task.id)).toEqual(['work', 'merge', 'work', 'merge']);
  });

  test('that was resolved with no verify waits for a person to look', async () => {
    const { url, task } = await conflicting(RESOLVE);
    expect(await mergeAndWait(task)).toMatchObject({ status: 'done', landing: { state: 'ready' } });
    expect(show(url, 'list.txt')).toBe('first\ntheirs');
    expect(await mergeAndWait(task)).toMatchObject({ landing: { state: 'merged' } });
  });

  test('that breaks setup still reaches the agent, and setup runs again before the check', async () => {
    const { url, task } = await conflicting(RESOLVE, {
      setup: "touch begun; ! grep -q '^<<<' list.txt && touch built",
      verify: 'test -f built',
    });
    expect(await mergeAndWait(task)).toMatchObject({ landing: { state: 'merged' } });
    expect(git(url, 'ls-tree', '--name-only', 'main')).toBe('list.txt');
  });

  test('goes back three times at most', async () => {
    const { url, task } = await conflicting('git merge --abort', { verify: 'true' });
    const stopped = await mergeAndWait(task);
    expect(stopped).toMatchObject({
      status: 'waiting_on_you',
      state_reason: 'merge',
      landing: { state: 'conflicts' },
    });
    expect(stopped.interactions).toHaveLength(3);
    expect(show(url, 'list.txt')).toBe('first\ntheirs');
    expect(await cluster.client.close(task.id)).toMatchObject({
      status: 'done',
      brief: { proof: 'checked' },
    });
  });
});

describe('a setup that fails in a merge', () => {
  const setup = 'test ! -e ours -o ! -e theirs';

  test('goes back to the agent if the target alone passes, also after a first try', async () => {
    const { url, clone } = createOrigin(cluster.dir);
    const script = byRun('touch ours', 'true', 'true', 'git mv ours mended');
    const task = await done(url, script, { setup, verify: 'true' });
    pushAs(clone, { theirs: '' });
    expect(await mergeAndWait(task)).toMatchObject({
      state_reason: 'setup',
      interactions: [{ by: 'debrief', content: expect.stringContaining(setup) }],
    });
    await cluster.client.sendMessage(task.id, { content: 'Rename it.' });
    expect((await mergeAndWait(await cluster.waitForTask(task.id))).landing?.state).toBe('merged');
    expect(git(url, 'ls-tree', '--name-only', 'main')).toBe('README.md\nmended\ntheirs');
  });

  test('costs no run of the agent if the target fails alone too', async () => {
    const { url, clone } = createOrigin(cluster.dir);
    const task = await done(url, 'touch a', { setup });
    const theirs = pushAs(clone, { ours: '', theirs: '' });
    expect((await mergeAndWait(task)).state_reason).toBe('merge');
    expect([await kindsOf(task.id), git(url, 'rev-parse', 'main')]).toEqual([
      ['work', 'merge'],
      theirs,
    ]);
  });
});

test("a pin does not let a submodule's own changes pass the check for the tree that lacks them", async () => {
  const url = createRepo(cluster.dir);
  addSubmodule(cluster.dir, url);
  const fields = { repo: { url }, verify: 'test -f lib/needed' };
  const { id } = await cluster.runTask({ ...doing('touch a lib/needed'), ...fields });
  const stopped = await mergeAndWait(await cluster.client.pin(id, { status: 'done' }));
  expect(stopped).toMatchObject({ state_reason: 'merge', error: expect.stringContaining('lib') });
});

test('a checkout is updated only while it is clean, and the pin is kept', async () => {
  const url = createRepo(cluster.dir);
  const failed = await cluster.runTask({ ...shellTask('echo a > a.txt; exit 1'), repo: { url } });
  const pinned = await cluster.client.pin(failed.id, { status: 'done' });
  expect(await mergeAndWait(pinned)).toMatchObject({
    state: 'failed',
    pin: pinned.pin!,
    landing: { state: 'merged' },
  });
  expect(readFileSync(join(url, 'a.txt'), 'utf8')).toBe('a\n');

  const task = await done(url, 'echo b > b.txt');
  writeFileSync(join(url, 'README.md'), 'Half-written\n');
  const refused = await mergeAndWait(task);
  expect(refused).toMatchObject({
    status: 'waiting_on_you',
    state_reason: 'merge',
    landing: { state: 'ready' },
  });
  expect(refused.error).toMatch(/Commit or stash[\s\S]*unstaged changes/);
  expect(readFileSync(join(url, 'README.md'), 'utf8')).toBe('Half-written\n');

  git(url, 'checkout', 'README.md');
  await cluster.client.retry(task.id);
  expect(await cluster.waitForTask(task.id, isMerged)).toMatchObject({ status: 'done' });
  expect([git(url, 'status', '--porcelain'), existsSync(join(url, 'b.txt'))]).toEqual(['', true]);
  expect(await kindsOf(task.id)).toEqual(['work', 'merge', 'merge']);
});

test('a pin does not put a tree that fails its check on the target', async () => {
  const { url } = createOrigin(cluster.dir);
  const start = git(url, 'rev-parse', 'main');
  const { id } = await cluster.runTask({
    ...doing('echo a > a.txt'),
    repo: { url },
    verify: 'false',
  });
  const stopped = await mergeAndWait(await cluster.client.pin(id, { status: 'done' }));
  expect(stopped).toMatchObject({ state_reason: 'merge', landing: { state: 'ready' } });
  expect(git(url, 'rev-parse', 'main')).toBe(start);
});

test('work that a person merges or squashes by hand is found, at its commit', async () => {
  const { url, clone } = createOrigin(cluster.dir);
  const pushing = { repo: { url, push: true } };
  const [a, b] = await Promise.all([
    done(url, 'echo a > a.txt', pushing),
    done(url, 'echo b > b.txt', pushing),
  ]);
  git(clone, 'fetch', '--quiet', 'origin');
  git(clone, 'merge', '--quiet', '--no-ff', '--no-edit', a.git!.head_sha);
  const merge = git(clone, 'rev-parse', 'HEAD');
  const squash = commitFiles(clone, { 'b.txt': 'b\n' });
  commitFiles(clone, { 'b.txt': 'edited since\n' });
  git(clone, 'push', '--quiet', 'origin', 'main');
  expect((await cluster.waitForTask(a.id, isMerged)).landing?.sha).toBe(merge);
  expect((await cluster.waitForTask(b.id, isMerged)).landing?.sha).toBe(squash);
});

test('work that a person touches up on its branch, and then squashes, is found too', async () => {
  const { url, clone } = createOrigin(cluster.dir);
  const { id, git: work } = await done(url, 'echo a > a.txt', { repo: { url, push: true } });
  git(clone, 'fetch', '--quiet', 'origin');
  git(clone, 'checkout', '--quiet', work!.branch);
  commitFiles(clone, { 'a.txt': 'better\n' });
  git(clone, 'checkout', '--quiet', 'main');
  const squash = commitFiles(clone, { 'a.txt': 'better\n' });
  git(clone, 'push', '--quiet', '--all', 'origin');
  expect((await cluster.waitForTask(id, isMerged)).landing?.sha).toBe(squash);
});

test('the first work in a repository with no commits creates its target', async () => {
  const url = join(cluster.dir, 'empty.git');
  git(cluster.dir, 'init', '--quiet', '--bare', '--initial-branch=main', url);
  const tasks = await Promise.all([done(url, 'echo a > a.txt'), done(url, 'echo b > b.txt')]);
  for (const task of tasks)
    expect(await mergeAndWait(task)).toMatchObject({ landing: { state: 'merged' } });
  expect(git(url, 'ls-tree', '--name-only', 'main')).toBe('a.txt\nb.txt');
});

test('auto_merge merges proven work, and leaves a guess and flagged work to a person', async () => {
  const { url } = createOrigin(cluster.dir, { 'test/a.test.js': 'x\n' });
  const fields = { repo: { url }, verify: 'true', auto_merge: true };
  await expect(
    cluster.client.createTask({ ...doing('true'), ...fields, verify: undefined }),
  ).rejects.toMatchObject({
    problem: { status: 400 },
    message: expect.stringContaining('verify'),
  });
  const [proven, guess, flagged] = await Promise.all([
    cluster.runTask({ ...doing('echo a > a.txt'), ...fields }),
    cluster.runTask({ ...shellTask('echo b > b.txt; echo "I added b.txt. All done."'), ...fields }),
    cluster.runTask({ ...doing('git rm -q test/a.test.js; echo c > c.txt'), ...fields }),
  ]);
  await cluster.waitForTask(proven.id, isMerged);
  expect(guess).toMatchObject({
    status: 'done',
    brief: { source: 'rules' },
    landing: { state: 'ready' },
  });
  expect(flagged).toMatchObject({
    brief: { evidence: { flags: [{ code: 'tests_removed' }] } },
    landing: { state: 'ready' },
  });
});

test('twenty tasks merge with one command, while a person pushes', async () => {
  // It fails if a call names no function, or if two merges check at once.
  const busy = newMark();
  const check = 'for name in $(cat calls/*); do test -f "functions/$name" || exit 1; done';
  const verify = `${inMerge(`mkdir '${busy}' || touch '${busy}.twice'; sleep 0.05; rmdir '${busy}'`)}; ${check}`;
  const { url, clone } = createOrigin(cluster.dir, {
    'list.txt': 'first\n',
    'calls/a': 'kept\n',
    'functions/kept': '1\n',
    'functions/old': '2\n',
  });
  const start = git(url, 'rev-parse', 'main');
  const scripts = [
    'git mv functions/old functions/new',
    byRun('echo old > calls/b', 'echo new > calls/b'),
    ...[1, 2, 3, 4, 5].map((n) => byRun(`echo line-${n} >> list.txt`, RESOLVE)),
    byRun('echo stubborn >> list.txt', `echo 'Outcome: unfinished'; exit 0`),
    ...Array.from({ length: 12 }, (_, n) => `echo ${n} > file-${n}`),
  ];
  const tasks: Task[] = [];
  // As many at once as the runner has slots, so that no wait includes the whole queue.
  for (let from = 0; from < scripts.length; from += 4) {
    const batch = scripts.slice(from, from + 4);
    tasks.push(...(await Promise.all(batch.map((script) => done(url, script, { verify })))));
  }

  const merging = cliOf(cluster).debrief(['merge', ...tasks.map(({ id }) => id), '--wait']);
  const byHand: string[] = [];
  for (const n of [2, 6, 10]) {
    await until('more merges', () => commitsOn(url, start).length >= n);
    const commit = await until('a push that wins', () => {
      git(clone, 'fetch', '--quiet', 'origin');
      git(clone, 'reset', '--quiet', '--hard', 'origin/main');
      return pushAs(clone, { [`by-hand-${n}`]: 'x\n' });
    });
    byHand.push(commit);
  }
  const { exitCode, stdout } = await merging;

  const ended = await Promise.all(tasks.map(({ id }) => cluster.client.getTask(id)));
  const [stubborn] = ended.splice(7, 1);
  expect(ended.filter((task) => !isMerged(task))).toEqual([]);
  expect(stubborn).toMatchObject({ status: 'waiting_on_you', state_reason: 'unsaved' });
  expect([exitCode, stdout.match(/merged at/g)?.length]).toEqual([3, 19]);

  const commits = commitsOn(url, start);
  expect(commits.toSorted()).toEqual(
    [...byHand, ...ended.map(({ landing }) => landing!.sha!)].toSorted(),
  );
  for (const commit of commits) {
    const files = git(url, 'ls-tree', '-r', '--name-only', commit).split('\n');
    const called = git(url, 'grep', '-h', '', commit, '--', 'calls').split('\n');
    expect(files).toEqual(expect.arrayContaining(called.map((name) => `functions/${name}`)));
  }
  expect(show(url, 'list.txt').split('\n').toSorted()).toEqual([
    'first',
    ...[1, 2, 3, 4, 5].map((n) => `line-${n}`),
  ]);
  expect(existsSync(`${busy}.twice`)).toBe(false);
});

test('the command line asks for a pull request and a merge by flags, and closes', async () => {
  const { url } = createOrigin(cluster.dir);
  const { debrief, json } = cliOf(cluster);
  const run = [
    'run',
    `<script>echo a > a.txt; ${finish()}</script>`,
    '--agent',
    'shell',
    '--repo',
    url,
  ];
  const refused = await debrief([...run, '--pull-request', '--forge', 'gitea']);
  expect(refused.stderr).toContain('repo.pull_request');
  const { id } = await json([...run, '--wait']);
  expect((await debrief(['close', id])).stdout).toContain('closed');
  expect(await json(['ls', '--landing', 'closed'])).toContainEqual(expect.objectContaining({ id }));
  const automatic = await json([...run, '--verify', 'true', '--auto-merge']);
  await cluster.waitForTask(automatic.id, isMerged);
});

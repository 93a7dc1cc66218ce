// Work is kept, or the task is not done.
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from '@jest/globals';
import { logOf, runsOf } from '../support/artifacts.ts';
import { commitFiles, createRepo, git } from '../support/git.ts';
import {
  addSubmodule,
  cloneOf,
  commit,
  createServed,
  LFS_RULE,
  tasksOn,
  unsavedIn,
} from '../support/repositories.ts';
import { ask, byRun, finish } from '../support/shell-agent.ts';
import { useCluster } from '../support/use-cluster.ts';

const cluster = useCluster();
const { run, answer, followUp, diff } = tasksOn(cluster);
const UNSAVED = { state: 'completed', status: 'waiting_on_you', state_reason: 'unsaved' };
const changedOn = (url: string, branch: string) => git(url, 'diff', '--name-only', 'main', branch);

describe('Git LFS content', () => {
  test('is checked out, travels between runs, and arrives with the push', async () => {
    const { url, clone, push } = createServed(cluster.dir, LFS_RULE);
    push('main', { 'old.png': 'old pixels\n' });
    git(clone, 'lfs', 'push', '--all', 'origin');
    const script = byRun(
      `${commit('logo.png', 'logo')}; echo draft > draft.png; ${ask('More?')}`,
      `cat old.png logo.png draft.png; git status --porcelain; ${finish()}`,
    );
    const task = await answer(await run({ url, push: true }, script));
    expect(task).toMatchObject({ status: 'done', git: { pushed: true } });
    expect(await logOf(cluster, task.id)).toMatch(/^old pixels\nlogo\ndraft\n\?\? draft.png\n/);
    const fresh = cloneOf(cluster.dir, `file://${url}`, '--branch', task.git!.branch);
    expect(readFileSync(join(fresh, 'logo.png'), 'utf8')).toBe('logo\n');
    expect(git(fresh, 'show', 'HEAD:draft.png')).toContain('oid sha256:');
  });

  test('that the agent deleted stays deleted after a question', async () => {
    const url = createRepo(cluster.dir, { ...LFS_RULE, 'old.png': 'pixels', 'kept.png': 'pixels' });
    const script = byRun(`rm old.png; ${ask('Go on?')}`, `git status --porcelain; ${finish()}`);
    const task = await answer(await run({ url }, script));
    expect(await logOf(cluster, task.id)).toMatch(/^ D old.png\nOutcome/);
  });

  test('that the server lacks is a note, and that the agent destroyed is unsaved', async () => {
    const { url } = createServed(cluster.dir, { ...LFS_RULE, 'old.png': 'never uploaded' });
    rmSync(join(url, 'lfs'), { recursive: true, force: true });
    const task = await run({ url }, `${commit('new.png')}; rm -r .git/lfs new.png; ${finish()}`);
    expect([task.state_reason, unsavedIn(task)]).toEqual(['unsaved', ['new.png']]);
    expect(task.brief?.evidence.notes?.[0]).toMatch(/could not be fetched.*old.png/);
  });
});

test("a setup that undoes an earlier run's work does not cost that work", async () => {
  const url = createRepo(cluster.dir, { ...LFS_RULE, 'README.md': 'Hello\n', gone: '' });
  addSubmodule(cluster.dir, url);
  const show = 'cat README.md ü* new.png lib/lib.txt lib/work; ls';
  const files = 'echo more >> README.md; echo new > "ü *"; echo pixels > new.png; rm gone';
  const work = `${files}; (cd lib; ${commit('work')}; echo edit >> lib.txt)`;
  const script = byRun(`${work}; ${show}; ${ask('Go on?')}`, `${show}; ${finish()}`);
  const setup = 'git submodule -q update --init --force; git checkout -q .; git clean -qf';
  const task = await answer(await run({ url }, script, { setup }));
  const before = await logOf(cluster, task.id, { run: 1 });
  expect(before).toContain('more\nnew\npixels\nlib\nedit\nwork\n');
  expect((await logOf(cluster, task.id)).split('Outcome')[0]).toBe(before);
  expect([unsavedIn(task), task.git?.files_changed]).toEqual([['lib'], 4]);
});

describe('a submodule', () => {
  test('keeps its edits and commits, which hold back the push and the verdict', async () => {
    const url = createRepo(cluster.dir);
    addSubmodule(cluster.dir, url);
    const show = 'git -C lib log --format=%H; git -C lib status --porcelain; cat lib/lib.txt';
    const edit = `(cd lib; ${commit('new')}; echo edit >> lib.txt); git commit -qam Bump; ${show}`;
    const first = await run({ url, push: true }, `${byRun(edit, show)}; ${finish()}`);
    expect(first).toMatchObject({ ...UNSAVED, git: { pushed: false } });
    expect(unsavedIn(first)).toEqual(['lib']);
    expect(await followUp(first)).toMatchObject(UNSAVED);
    expect(await logOf(cluster, first.id)).toContain(' M lib.txt\nlib\nedit\n');
    expect(await logOf(cluster, first.id)).toBe(await logOf(cluster, first.id, { run: 1 }));
  });

  test('holds no work when only setup has changed it', async () => {
    const url = createRepo(cluster.dir);
    addSubmodule(cluster.dir, url);
    const setup = 'touch lib/built.o; echo patched >> lib/lib.txt';
    const script = `${byRun('touch a', 'touch lib/mine')}; ${finish()}`;
    const task = await run({ url, push: true }, script, { setup });
    expect([task.status, changedOn(url, task.git!.branch)]).toEqual(['done', 'a']);
    expect(unsavedIn(await followUp(task))).toEqual(['lib']);
  });

  test('may be moved to a commit that its own repository has', async () => {
    const url = createRepo(cluster.dir);
    const newer = commitFiles(addSubmodule(cluster.dir, url), { newer: '' });
    const task = await run({ url, push: true }, `git -C lib checkout -q origin/main; ${finish()}`);
    expect([task.status, git(url, 'rev-parse', `${task.git?.branch}:lib`)]).toEqual([
      'done',
      newer,
    ]);
  });

  test.each([
    ['moved to a newer commit', 'git -C lib checkout -q origin/main', 'M\tlib'],
    ['removed', 'git rm -q lib', 'M\t.gitmodules\nD\tlib'],
    ['renamed', 'git mv lib new', 'M\t.gitmodules\nR100\tlib\tnew'],
    [
      'added',
      'git -c protocol.file.allow=always submodule -q add "$(git -C lib remote get-url origin)" new',
      'M\t.gitmodules\nA\tnew',
    ],
  ])('that is %s, with no commit, stays so after a question', async (_, script, changes) => {
    const url = createRepo(cluster.dir);
    commitFiles(addSubmodule(cluster.dir, url), { newer: '' });
    const asked = await run({ url, push: true }, byRun(`${script}; ${ask('Go on?')}`, finish()));
    const task = await answer(asked);
    expect([task.status, task.brief?.evidence.notes]).toEqual(['done', undefined]);
    expect(git(url, 'diff', '--name-status', 'main', task.git!.branch)).toBe(changes);
  });

  test('has its own submodules fetched by the runner only as the base commit knows them', async () => {
    const url = createRepo(cluster.dir);
    const lib = addSubmodule(cluster.dir, url);
    addSubmodule(cluster.dir, lib);
    git(url, '-c', 'protocol.file.allow=always', 'submodule', '--quiet', 'update', '--remote');
    git(url, 'commit', '--quiet', '--all', '--message', 'Bump');
    commitFiles(lib, { '.gitmodules': '[submodule "lib"]\npath = lib\nurl = ../elsewhere\n' });
    const script = byRun(
      `git -C lib checkout -q origin/main; ${ask('Go on?')}`,
      'cat lib/lib/lib.txt',
    );
    const task = await answer(await run({ url }, `${script}; ${finish()}`));
    expect([task.status, await logOf(cluster, task.id)]).toEqual([
      'done',
      expect.stringMatching(/^lib\n/),
    ]);
  });

  test('that cannot be fetched is a note, and files written into its folder are named', async () => {
    const url = createRepo(cluster.dir);
    addSubmodule(cluster.dir, url);
    commitFiles(url, { '.gitmodules': '[submodule "lib"]\npath = lib\nurl = ../nowhere\n' });
    const first = await run({ url }, `${byRun('touch a', 'touch lib/b')}; ${finish()}`);
    expect([first.status, first.brief?.evidence.notes]).toEqual([
      'done',
      [expect.stringContaining('The submodule lib could not be fetched')],
    ]);
    expect(unsavedIn(await followUp(first))).toEqual(['lib']);
  });
});

describe('a conflict', () => {
  const conflicted = () => {
    const served = createServed(cluster.dir);
    const ref = git(served.url, 'rev-parse', 'main');
    served.push('main', { 'README.md': 'Theirs\n', colleague: '' });
    return { url: served.url, ref, push: true };
  };
  const OURS = commit('README.md', 'Ours');

  test.each([
    ['left in a merge', 'git merge origin/main'],
    ['committed', 'git merge origin/main; git commit -qam Merge'],
    ['left in a rebase', 'git rebase origin/main'],
  ])('that is %s is neither done nor pushed', async (_, script) => {
    const repo = conflicted();
    const task = await run(repo, `${OURS}; ${script}; ${finish()}`);
    expect(task).toMatchObject(UNSAVED);
    expect([unsavedIn(task)?.[0], git(repo.url, 'branch', '--list', 'debrief/*')]).toEqual([
      'README.md',
      '',
    ]);
  });

  test.each([
    ['merge', 'true'],
    ['rebase', 'git add .; GIT_EDITOR=true git rebase --continue'],
  ])('in a %s is resolved in the next run, and the base moves along', async (command, goOn) => {
    const repo = conflicted();
    const script = byRun(
      `${OURS}; ${commit('second')}; git ${command} origin/main; ${ask('Which?')}`,
      `echo Both > README.md; ${goOn}; ${finish()}`,
    );
    const task = await answer(await run(repo, script));
    const main = git(repo.url, 'rev-parse', 'main');
    expect(task).toMatchObject({ status: 'done', git: { base_sha: main, files_changed: 2 } });
    expect(git(repo.url, 'merge-base', 'main', task.git!.branch)).toBe(main);
  });

  test.each([
    [
      'by keeping our side, with no `git add`',
      'git merge origin/main; echo Ours > README.md',
      'Ours',
    ],
    ['in a cherry-pick', 'git cherry-pick origin/main; echo Both > README.md', 'Both'],
    ['by `git revert --no-commit`', `${commit('README.md', 'Next')}; git revert -n HEAD`, 'Ours'],
  ])('that is settled %s lacks only its commit', async (_, script, text) => {
    const repo = conflicted();
    const task = await run(repo, `${OURS}; ${script}; ${finish()}`);
    expect([task.status, unsavedIn(task)]).toEqual(['done', undefined]);
    expect(git(repo.url, 'show', `${task.git?.branch}:README.md`)).toBe(text);
  });

  test.each([
    ['is binary', '', '\0'],
    ['git may not merge', 'data -merge', ''],
  ])('is seen, with no markers, in a file that %s', async (_, rule, start) => {
    const { url, push } = createServed(cluster.dir, { '.gitattributes': rule, data: `${start}a` });
    const ref = git(url, 'rev-parse', 'main');
    push('main', { data: `${start}theirs` });
    const ours = 'echo ours >> data; git commit -qam Ours';
    const task = await run({ url, ref }, `${ours}; git merge origin/main; ${finish()}`);
    expect([task.state_reason, unsavedIn(task)]).toEqual(['unsaved', ['data']]);
  });

  test('that is settled, with more commits still to pick, is not done', async () => {
    const side = `git checkout -qb side; ${commit('README.md', 'Side')}; ${commit('more')}; git checkout -q -`;
    const pick = 'git cherry-pick side~ side; echo Both > README.md; git add .';
    const task = await run(conflicted(), `${side}; ${OURS}; ${pick}; ${finish()}`);
    expect([task.state_reason, unsavedIn(task)]).toEqual(['unsaved', ['.']]);
  });

  test.each([
    ['is marked -diff', 'list -diff', 'git merge origin/main', 'list'],
    ['has longer markers', 'list conflict-marker-size=32', 'git merge origin/main', 'list'],
    [
      'was renamed',
      '',
      'git mv list new; git commit -q --amend -m Move; git rebase origin/main; git add .; GIT_EDITOR=true git rebase --continue',
      'new',
    ],
  ])('is seen in a file that %s', async (_, rule, script, path) => {
    const rest = 'a line that both sides keep\n'.repeat(5);
    const { url, push } = createServed(cluster.dir, { '.gitattributes': rule, list: rest });
    const ref = git(url, 'rev-parse', 'main');
    push('main', { list: `${rest}theirs\n` });
    const ours = 'echo ours >> list; git commit -qam Ours';
    const task = await run({ url, ref }, `${ours}; ${script}; ${finish()}`);
    expect([task.state_reason, unsavedIn(task)]).toEqual(['unsaved', [path]]);
  });

  test.each([
    ['only its first line', "sed -i '/^[=>]/d' README.md", 'README.md'],
    ['only its last line', "sed -i '/^[=<]/d' README.md; git commit -qam Merge", 'README.md'],
    ['only its divider', "sed -i '/^[<>]/d' list; git add list", 'list'],
  ])('is seen by %s', async (_, script, path) => {
    const { url, push } = createServed(cluster.dir, { 'README.md': 'Hello\n', list: 'old\n' });
    const ref = git(url, 'rev-parse', 'main');
    push('main', { [path]: 'Theirs\n' });
    const merge = `${commit(path, 'Ours')}; git merge origin/main`;
    const task = await run({ url, ref }, `${merge}; ${script}; ${finish()}`);
    expect([task.state_reason, unsavedIn(task)]).toEqual(['unsaved', [path]]);
  });

  test("is seen in the task's own new file after a squash, also in a later run", async () => {
    const sides = `git checkout -qb side; ${commit('new', 'a')}; git checkout -q -; ${commit('new', 'b')}`;
    const squash = `git merge side; git commit -qam Merge; git branch -D side; git reset --soft main; git commit -qm All`;
    const script = byRun(`${sides}; ${squash}; ${ask('Go on?')}`, 'true', 'echo ab > new');
    const task = await answer(
      await run({ url: createRepo(cluster.dir) }, `${script}; ${finish()}`),
    );
    expect([task.state_reason, unsavedIn(task)]).toEqual(['unsaved', ['new']]);
    expect((await followUp(task)).status).toBe('done');
  });

  test('is not seen in the underline of a heading', async () => {
    const script = String.raw`printf 'Install\n=======\n' | tee -a README.md >> NEWS; ${finish()}`;
    const url = createRepo(cluster.dir, { 'README.md': 'Hello\n', NEWS: 'None\n' });
    expect((await run({ url }, script)).status).toBe('done');
  });

  test('is not seen in a new file that only shows markers', async () => {
    const script = String.raw`printf '<<<<<<< a\n=======\n>>>>>>> b\n' > fixture; ${finish()}`;
    expect((await run({ url: createRepo(cluster.dir) }, script)).status).toBe('done');
  });

  const SHOW_MARKERS = String.raw`printf '<<<<<<< a\n=======\n>>>>>>> b\n'`;

  test('is not seen in an example that is added to a manual or a test, even after a later merge', async () => {
    const { url, push } = createServed(cluster.dir, { 'README.md': 'Hello\n', 'test/a.sh': '#\n' });
    const examples = `{ echo '~~~'; ${SHOW_MARKERS}; echo '~~~'; } >> README.md; ${SHOW_MARKERS} >> test/a.sh`;
    const script = byRun(`${examples}; git commit -qam Show`, 'git merge -q --no-edit origin/main');
    const task = await run({ url }, `${script}; ${finish()}`);
    push('main', { colleague: '' });
    expect([task.status, (await followUp(task)).status]).toEqual(['done', 'done']);
  });

  test.each([
    ['README.md', 'outside a code block', `${SHOW_MARKERS} >> README.md`],
    [
      'test/a.sh',
      'after git has forgotten it',
      `echo a > test/a.sh; git stash -q; ${commit('test/a.sh', 'b')}; git stash pop; git stash drop; git commit -qam Both; git read-tree HEAD`,
    ],
  ])('is seen in %s, %s', async (path, _, script) => {
    const url = createRepo(cluster.dir, { 'README.md': 'Hello\n', 'test/a.sh': '#\n' });
    expect(unsavedIn(await run({ url }, `${script}; ${finish()}`))).toEqual([path]);
  });
});

describe("work beside the task's branch", () => {
  const ON_SIDE = `git checkout -qb side; ${commit('work')}; git checkout -q -`;
  const DETACHED = `git checkout -q --detach; ${commit('work')}; git checkout -q -`;

  test.each([
    ['on another branch', ON_SIDE],
    ['on a detached HEAD', DETACHED],
    [
      'in a worktree outside',
      'git worktree add -q --detach "$PWD.agent/w"; echo work > "$PWD.agent/w/work"',
    ],
    ['in a worktree inside', `git worktree add -q w; (cd w; ${commit('work')})`],
  ])('that is left %s is named once, and kept', async (_, script) => {
    const show = 'git show $(git branch --format="%(refname)" --no-merged):work';
    const first = await run(
      { url: createRepo(cluster.dir) },
      `${byRun(`${script}; touch a`, show)}; ${finish()}`,
    );
    expect(first).toMatchObject({ ...UNSAVED, git: { files_changed: 1 } });
    expect(unsavedIn(first)).toEqual(['work']);
    expect((await followUp(first)).status).toBe('done');
    expect(await logOf(cluster, first.id)).toMatch(/^work\n/);
  });

  test.each([
    [
      'was squashed in and improved',
      `${ON_SIDE}; git merge -q --squash side; git commit -qm All; echo better > work`,
    ],
    ['was picked', `${DETACHED}; ${commit('a')}; git cherry-pick HEAD@{2}`],
    [
      'is a stash whose conflict was resolved',
      `echo a > README.md; git stash -q; ${commit('README.md', 'b')}; git stash pop || echo ab > README.md; git commit -qam Both`,
    ],
    ['was thrown away', `${ON_SIDE}; git branch -D side`],
    [
      'is a backup',
      `${commit('work')}; git branch backup; echo better > work; git commit -qa --amend -m Work`,
    ],
    [
      'was only looked at',
      `${commit('a')}; git checkout -q HEAD^; git checkout -q -; git worktree add -q w main^0`,
    ],
  ])('that %s keeps nobody waiting', async (_, script) => {
    const task = await run({ url: createRepo(cluster.dir) }, `set -e; ${script}; ${finish()}`);
    expect([task.status, unsavedIn(task)]).toEqual(['done', undefined]);
  });

  test('is named even if the same lines were done again, since only a person knows which is wanted', async () => {
    const tried = `git checkout -qb side; ${commit('README.md', 'Tried')}; git checkout -q -`;
    const script = `${tried}; echo Other > README.md; ${finish()}`;
    expect(unsavedIn(await run({ url: createRepo(cluster.dir) }, script))).toEqual(['README.md']);
  });

  test("that is someone else's pull request keeps nobody waiting", async () => {
    const { url, push } = createServed(cluster.dir);
    git(url, 'update-ref', 'refs/pull/1/head', push('theirs', { theirs: '' }));
    git(url, 'branch', '-D', 'theirs');
    const script = byRun(
      `git fetch -q origin pull/1/head:pr; ${ask('Go on?')}`,
      'git show pr:theirs',
    );
    const task = await answer(await run({ url }, `${script} && ${finish()}`));
    expect([task.status, unsavedIn(task)]).toEqual(['done', undefined]);
  });

  test('is kept when a push takes it off the branch', async () => {
    const move = 'git branch side; git reset -q --hard main; touch a';
    const script = byRun(commit('work'), move, 'git show side:work');
    const first = await run({ url: createRepo(cluster.dir), push: true }, `${script}; ${finish()}`);
    expect(unsavedIn(await followUp(first))).toEqual(['work']);
    await followUp(first);
    expect(await logOf(cluster, first.id)).toMatch(/^work\n/);
  });

  test('is kept when `git submodule update` leaves it behind', async () => {
    const url = createRepo(cluster.dir);
    addSubmodule(cluster.dir, url);
    const script = byRun(
      `(cd lib; ${commit('work')}); git submodule -q update`,
      'cd lib; b=$(git branch --format="%(refname:short)" -l "detached-*"); git show $b:work; git branch -D $b',
    );
    const first = await run({ url }, `${script}; ${finish()}`);
    expect(unsavedIn(first)).toEqual(['lib']);
    expect((await followUp(first)).status).toBe('done');
    expect(await logOf(cluster, first.id)).toMatch(/^work\n/);
  });
});

describe('what git cannot take as it is', () => {
  test('a broken index, or an edit hidden from git, costs nothing', async () => {
    const script = byRun(
      `${commit('one')}; touch two; echo junk > .git/index; ${ask('Go on?')}`,
      `git update-index --assume-unchanged README.md; echo more >> README.md; ${finish()}`,
    );
    const url = createRepo(cluster.dir);
    const task = await answer(await run({ url, push: true }, script));
    expect([task.status, changedOn(url, task.git!.branch)]).toEqual([
      'done',
      'README.md\none\ntwo',
    ]);
  });

  test('an ignored file that was added by force outlasts a question', async () => {
    const url = createRepo(cluster.dir, { '.gitignore': '*.min.js\n' });
    const script = byRun(
      `echo code > app.min.js; git add -f app.min.js; ${ask('Go on?')}`,
      finish(),
    );
    const task = await answer(await run({ url }, script));
    expect([task.status, await diff(task)]).toEqual([
      'done',
      expect.stringContaining('b/app.min.js'),
    ]);
  });

  test('a failed checkpoint is told to the agent, and stays until a verdict has shown it', async () => {
    const script = byRun(
      `${commit('one')}; rm -r .git; ${ask('Go on?')}`,
      `echo "$REST"; ${finish()}`,
    );
    const task = await answer(await run({ url: createRepo(cluster.dir) }, script));
    expect(task).toMatchObject(UNSAVED);
    expect(await logOf(cluster, task.id)).toContain(
      'In an earlier run: The workspace was not saved',
    );
    expect((await followUp(task)).status).toBe('done');
  });

  test.each([
    ['left in the folder', 'truncate -s 300M big'],
    ['committed', `truncate -s 230M big; touch small; git add .; git commit -qm Big`],
  ])('a file too large to keep that is %s is named, and the rest is kept', async (how, script) => {
    const url = createRepo(cluster.dir);
    const task = await run(
      { url, push: true },
      `${commit('one')}; ${script}; touch two; ${finish()}`,
    );
    expect(task).toMatchObject(UNSAVED);
    expect(unsavedIn(task)).toEqual(['big']);
    const big = how === 'committed' ? ['Big', 'small'] : [];
    expect(
      git(url, 'log', '--format=%s', '--name-only', `main..${task.git?.branch}`).split(/\n+/),
    ).toEqual(['A scripted task', 'two', ...big, 'one', 'one']);
  });

  test('a file too large to keep is named without being read', async () => {
    // Reading a terabyte would outlast the test.
    const task = await run(undefined, `truncate -s 1T big; touch small; ${finish()}`);
    expect([unsavedIn(task), await diff(task)]).toEqual([
      ['big'],
      expect.stringContaining('b/small'),
    ]);
  });

  test('a FIFO named .gitignore is named', async () => {
    const task = await run(
      { url: createRepo(cluster.dir) },
      `mkfifo .gitignore; touch a; ${finish()}`,
    );
    expect(task).toMatchObject({ ...UNSAVED, git: { files_changed: 1 } });
    expect(unsavedIn(task)).toEqual(['.gitignore']);
  });

  test('a stash is unsaved, unless it was applied', async () => {
    const stash = 'echo more >> README.md; git stash -q';
    const url = createRepo(cluster.dir);
    const [kept, applied] = await Promise.all([
      run({ url }, `${stash}; ${finish()}`),
      run({ url }, `${stash}; git stash apply -q; ${finish()}`),
    ]);
    expect([unsavedIn(kept), applied.status]).toEqual([['README.md'], 'done']);
  });

  test('stashes outlast a question, in their order', async () => {
    const stash =
      'echo more >> README.md; git stash push -qm one; touch new; git stash push -qum two';
    const list = 'git stash list --format="%H %gs"';
    const script = byRun(
      `${stash}; ${list}; ${ask('Go on?')}`,
      `${list}; git stash pop -q; git stash pop -q; ${finish()}`,
    );
    const task = await answer(await run({ url: createRepo(cluster.dir) }, script));
    expect(task).toMatchObject({ status: 'done', git: { files_changed: 2 } });
    const before = await logOf(cluster, task.id, { run: 1 });
    expect(before).toMatch(/two\n.*one\n$/);
    expect(await logOf(cluster, task.id)).toContain(before);
  });

  test('a stash is not unsaved for what only setup made', async () => {
    const url = createRepo(cluster.dir, { lock: 'old\n' });
    const setup = 'echo new > lock; echo made > generated; echo made > edited';
    const task = await run({ url }, `echo mine > edited; git stash -qu; ${finish()}`, { setup });
    expect(unsavedIn(task)).toEqual(['edited']);
  });
});

describe("Debrief's own commit", () => {
  test('never holds what setup or verify made', async () => {
    const url = createRepo(cluster.dir, { 'README.md': 'Hello\n', lock: 'old\n' });
    const task = await run(
      { url, push: true },
      `${byRun('touch a', 'touch b; echo mine > edited')}; ${finish()}`,
      {
        setup: 'echo made > generated; echo made > edited; echo new > lock',
        verify: 'touch coverage.out; echo formatted >> README.md; test -f b',
        verify_retries: 1,
      },
    );
    expect([task.status, changedOn(url, task.git!.branch)]).toEqual(['done', 'a\nb\nedited']);
    expect(await diff(task)).not.toMatch(/coverage|generated/);
  });

  test('leaves alone a CRLF file that is older than its `text` rule', async () => {
    const url = createRepo(cluster.dir, { 'README.md': 'Hello\n', 'old one.txt': 'a\r\nb\r\n' });
    writeFileSync(join(url, '.gitattributes'), '*.txt text\n');
    git(url, 'add', '.gitattributes');
    git(url, 'commit', '--message', 'Add a rule');
    const task = await run({ url, push: true }, `echo more >> README.md; ${finish()}`);
    expect(changedOn(url, task.git!.branch)).toBe('README.md');
  });

  test('keeps a CRLF file that core.safecrlf refuses, in one run', async () => {
    const url = createRepo(cluster.dir);
    const script = String.raw`git config core.autocrlf input; git config core.safecrlf true; printf 'a\r\nb' > data.csv`;
    const task = await run({ url, push: true }, `${script}; ${finish()}`);
    expect([task.status, git(url, 'show', `${task.git?.branch}:data.csv`)]).toEqual([
      'done',
      'a\r\nb',
    ]);
    expect(await runsOf(cluster, task.id)).toHaveLength(1);
  });

  test('says that it passed over a hook', async () => {
    const hook = String.raw`mkdir .githooks; printf '#!/bin/sh\nexit 1\n' > .githooks/pre-commit; chmod +x .githooks/*; git config core.hooksPath .githooks`;
    const task = await run({ url: createRepo(cluster.dir) }, `${hook}; ${finish()}`);
    expect(task.brief?.evidence.notes).toEqual([expect.stringContaining('the pre-commit hook')]);
  });
});

test.each(['a plain folder', 'an empty repository'])(
  'the bundle of %s clones with its files',
  async (kind) => {
    const folder = mkdtempSync(join(cluster.dir, 'bundle-'));
    git(folder, 'init', '--quiet', '--bare', 'empty.git');
    const repo = kind === 'a plain folder' ? undefined : { url: join(folder, 'empty.git') };
    const { id } = await run(repo, `touch made; ${finish()}`);
    const bytes = await (await cluster.client.getBundle(id)).arrayBuffer();
    writeFileSync(join(folder, 'work.bundle'), Buffer.from(bytes));
    expect(existsSync(join(cloneOf(folder, join(folder, 'work.bundle')), 'made'))).toBe(true);
  },
);

// A run on kept files must see just what a run on a fresh clone sees.
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from '@jest/globals';
import { logOf } from '../support/artifacts.ts';
import { createRepo } from '../support/git.ts';
import { addSubmodule, tasksOn } from '../support/repositories.ts';
import { ask, byRun, finish } from '../support/shell-agent.ts';
import { useCluster } from '../support/use-cluster.ts';
import { until } from '../support/wait.ts';

const cluster = useCluster({ runners: 0 });
const { run, answer } = tasksOn(cluster);

const FILES = {
  '.gitignore': 'build\n',
  'a/same.txt': 'aaa\n',
  'b/same.txt': 'bbb\n',
  'c/file': 'c\n',
  'edited.txt': 'one\n',
  'run.sh': 'true\n',
  'still.txt': 'still\n',
  // Git writes these last. Files of the checkout's last moment are not kept.
  ...Object.fromEntries(Array.from({ length: 2000 }, (_, n) => [`z/${n}`, `${n}\n`])),
};

/** Each of these is hidden from git, or is not part of the work, so none may reach the next run. */
const WORK = `
echo new > new.txt; echo two > edited.txt; git commit -qam Edit
git update-index --assume-unchanged .gitignore
mv c build; git checkout -q c
mkdir -p a/build/.git; echo ignored > a/build/file
echo 'exit 1' > .git/hooks/pre-commit
mv a swap; mv b a; mv swap b; chmod +x run.sh; chmod 700 z .`;

const BORN = 'stat -c %z still.txt';
const DESCRIBE = `
git status --porcelain --ignored; git log --format=%s; git ls-files -v | grep -v ^H; ls .git/hooks | grep -v sample
find . -name .git -prune -o -printf '%p %y %m\\n' | sort; find . -name .git -prune -o -type f -print | sort | xargs cksum`;

async function resume(work: string, sandbox: boolean) {
  const script = `${BORN}; ${byRun(`${work}\n${ask('Go on?')}`, `${DESCRIBE}; ${finish()}`)}`;
  const task = await answer(
    await run({ url: createRepo(cluster.dir, FILES) }, script, { sandbox }),
  );
  expect(task.status).toBe('done');
  const [first] = (await logOf(cluster, task.id, { run: 1 })).split('\n');
  const [second, ...seen] = (await logOf(cluster, task.id, { run: 2 })).split('\n');
  return { kept: first === second, seen };
}

async function withRunner<T>(env: Record<string, string>, work: () => Promise<T>) {
  const runner = await cluster.startRunner(env);
  return work().finally(() => runner.end());
}

describe.each([
  ['on the host', false],
  ['in a sandbox', true],
])('%s', (_, sandbox) => {
  test('an answer resumes on the untouched files, and sees what a fresh clone would', async () => {
    const kept = await withRunner({}, () => resume(WORK, sandbox));
    const fresh = await withRunner({ DEBRIEF_KEPT_WORKSPACES_MB: '0' }, () =>
      resume(WORK, sandbox),
    );
    expect([kept.kept, fresh.kept]).toEqual([true, false]);
    expect(kept.seen).toEqual(fresh.seen);
    expect(kept.seen).toContain('?? new.txt');
  });
});

test('new line endings in .gitattributes reach the files that were kept', async () => {
  const work = 'echo "*.txt eol=crlf" > .gitattributes; git add .; git commit -qm Endings';
  const { seen } = await withRunner({}, () => resume(work, false));
  expect(seen).toContainEqual(expect.stringMatching(/^\d+ 7 .\/still.txt$/));
});

test('a folder that was moved into a submodule does not keep that from being checked out', async () => {
  const url = createRepo(cluster.dir, FILES);
  addSubmodule(cluster.dir, url);
  const script = byRun(`mv c lib; ${ask('Go on?')}`, `cat lib/lib.txt lib/c/file; ${finish()}`);
  const task = await withRunner({}, async () => answer(await run({ url }, script)));
  expect(task.brief?.evidence.notes).toEqual([expect.stringMatching(/^lib is a submodule with/)]);
  expect(await logOf(cluster, task.id)).toMatch(/^lib\nc\n/);
});

test('files are kept while their task waits, and go once it is cancelled', async () => {
  const DEBRIEF_HOME = join(cluster.dir, 'own-home');
  await withRunner({ DEBRIEF_HOME }, async () => {
    const { id } = await run({ url: createRepo(cluster.dir) }, ask('Go on?'));
    const [runner] = readdirSync(join(DEBRIEF_HOME, 'runners'));
    const kept = () => readdirSync(join(DEBRIEF_HOME, 'runners', runner!, 'kept'));
    await until('its files to be kept', () => kept().some((name) => name.startsWith(id)));
    await cluster.client.cancel(id);
    await until('its files to go', () => kept().length === 0);
  });
});

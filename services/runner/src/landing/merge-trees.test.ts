import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, describe, expect, test } from '@jest/globals';
import { execaSync } from 'execa';
import which from 'which';
import { Host } from '../processes/host.ts';
import { createHostGit } from '../workspace/git.ts';
import { Repository } from '../workspace/repository.ts';
import { mergeTrees } from './merge-trees.ts';

const dir = mkdtempSync(join(tmpdir(), 'debrief-test-'));
afterAll(() => rmSync(dir, { recursive: true }));

const env = { PATH: process.env.PATH, HOME: dir };
const sh = (script: string) =>
  execaSync('sh', ['-ec', script], { cwd: dir, env, extendEnv: false }).stdout;

sh(`git config --global user.name Test; git config --global user.email test@example.com
  git init -q -b base work; cd work
  on() { git checkout -q -b $1 base; sh -ec "$2"; git add -A; git commit -qm $1; }
  seq 20 > list; echo kept > other; git add -A; git commit -qm base
  on moved 'git mv list "new name"; ln -s other link'
  on edited 'echo 21 >> list; echo new > tool; chmod +x tool'
  on rival 'echo rival >> list; echo rival > tool'
  git checkout -q -b both moved; git merge -q edited
  git checkout -q --orphan apart; git rm -qrf .; echo a > a; git add a; git commit -qm apart
  git clone -q --bare . ../bare.git`);

const old = join(dir, 'old');
mkdirSync(old);
writeFileSync(
  join(old, 'git'),
  `#!/bin/sh
  [ "$1" != merge-tree ] || { echo 'usage: git merge-tree <base-tree> <branch1> <branch2>' >&2; exit 129; }
  exec '${which.sync('git')}' "$@"`,
  { mode: 0o755 },
);

describe.each([
  ["this machine's git", env.PATH],
  ['a git before 2.38', `${old}:${env.PATH}`],
])('with %s', (_, PATH) => {
  const git = createHostGit(new Host('test'), { ...env, PATH }, '');
  const repo = new Repository(
    git,
    { gitFolder: join(dir, 'bare.git') },
    new AbortController().signal,
  );

  test('a merge follows a rename, and keeps links and modes', async () => {
    const tree = sh('git -C work rev-parse both^{tree}');
    expect(await mergeTrees(repo, 'moved', 'edited')).toEqual({ tree });
  });

  test('conflicts are named', async () => {
    expect(await mergeTrees(repo, 'edited', 'rival')).toEqual({ conflicts: ['list', 'tool'] });
  });

  test('histories need not be related', async () => {
    const { tree } = await mergeTrees(repo, 'base', 'apart');
    expect(sh(`git -C bare.git ls-tree --name-only ${tree}`)).toBe('a\nlist\nother');
  });
});

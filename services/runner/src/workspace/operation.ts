// A merge, rebase, cherry-pick or revert that git has stopped in the middle of.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { asLines, split } from './git.ts';
import type { Repository } from './repository.ts';

/** What shows that each is under way, in a git folder. A rebase may also hold a merge. */
const SIGNS = {
  'rebase-merge': 'rebase',
  'rebase-apply': 'rebase',
  MERGE_HEAD: 'merge',
  CHERRY_PICK_HEAD: 'cherry-pick',
  REVERT_HEAD: 'revert',
  sequencer: 'cherry-pick',
} as const;

const STATE = [
  ...Object.keys(SIGNS),
  'MERGE_MSG',
  'MERGE_MODE',
  'MERGE_AUTOSTASH',
  'ORIG_HEAD',
  'REBASE_HEAD',
];
/** A line that is a commit's id, or a command such as `pick 1a2b3c4`. */
const LIST_COMMITS = `cd "$GIT_DIR" && grep -rhoE '^([a-z]+ (-[cC] )?)?[0-9a-f]{7,64}' "$@" || true`;

export interface Operation {
  /** `conflict` is one that no command is waiting on, as after `git stash pop`. */
  name: (typeof SIGNS)[keyof typeof SIGNS] | 'conflict';
  /** The commit at HEAD, which during a rebase is not the branch's. */
  at?: string;
  /** The files and folders of the git folder that hold its state. */
  files: string[];
  /** The commits that those files name. */
  commits: string[];
  unmerged: string[];
}

export async function findOperation(
  repo: Repository,
  at: string | undefined,
  unmerged: string[],
): Promise<Operation | undefined> {
  const exists = (file: string): boolean => existsSync(join(repo.gitFolder, file));
  const [, name] = Object.entries(SIGNS).find(([file]) => exists(file)) ?? [];
  if (!name)
    return unmerged.length > 0
      ? { name: 'conflict', at, files: [], commits: [], unmerged }
      : undefined;

  const files = STATE.filter(exists);
  const named = split(await repo.shell(LIST_COMMITS, files)).map((line) => line.split(' ').at(-1));
  const input = asLines(named.map((id) => `${id}^{commit}`));
  const found = await repo.lines(['cat-file', '--batch-check=%(objectname)'], { input });
  const commits = [...new Set([...found, at ?? ''])].filter((id) => /^[0-9a-f]+$/.test(id));
  return { name, at, files, commits, unmerged };
}

// What a workspace holds: the task's commits, the work on top of them, and all that goes with them.
import { join } from 'node:path';
import type { Unsaved } from '@debrief/shared/task';
import { findBase } from './base.ts';
import { emptyTree, formatOf, split } from './git.ts';
import { listNewFiles } from './new-files.ts';
import { findOperation, type Operation } from './operation.ts';
import { DEBRIEF_IDENTITY } from './remote.ts';
import type { Repository } from './repository.ts';
import { type Files, writeTree } from './tree.ts';
import type { Workspace } from './workspace.ts';

/** The work in one repository: the workspace's own, or a submodule. */
export interface Work {
  repo: Repository;
  /** Absent in a plain folder, and before a repository's first commit. */
  head?: string;
  /** All unignored files, committed or not. */
  tree: string;
  uncommitted: boolean;
  /** A merge, rebase or the like that is under way. */
  operation?: Operation;
  /** The agent's other branches, by full name. */
  branches: Record<string, string>;
  /** The ids of the Git LFS files that were added. */
  lfs: string[];
  /** By path: the submodules that hold anything which their own repository does not. */
  submodules: Map<string, Work>;
  /** What is in the folder, and not in all this. */
  lost: Unsaved[];
}

export interface Snapshot extends Work {
  /** Absent in a plain folder. */
  base?: string;
  /** The agent left the task's branch, so the folder does not show what `tree` holds. */
  leftBranch?: boolean;
}

export const AS_DEBRIEF = {
  GIT_AUTHOR_NAME: DEBRIEF_IDENTITY.name,
  GIT_AUTHOR_EMAIL: DEBRIEF_IDENTITY.email,
  GIT_COMMITTER_NAME: DEBRIEF_IDENTITY.name,
  GIT_COMMITTER_EMAIL: DEBRIEF_IDENTITY.email,
};

export const STASHED = 'was stashed, and a stash is not saved.';

/**
 * Nothing, and no git command, for a plain folder that is empty. With `orCommits`, files that cannot
 * be recorded, as on a full disk, do not cost the commits too.
 */
export async function takeSnapshot(
  workspace: Workspace,
  signal: AbortSignal,
  { orCommits = false } = {},
): Promise<Snapshot | undefined> {
  if (workspace.finished) return workspace.finished;
  const { baseSha, branch } = workspace;
  if (!baseSha && workspace.isEmpty()) return undefined;
  await workspace.ensureGit(signal);
  const repo = workspace.open(signal);
  if (!baseSha) {
    const { tree, lost } = await writeTree(workspace, repo);
    return { repo, tree, lost, uncommitted: true, branches: {}, lfs: [], submodules: new Map() };
  }

  const { work, refs } = await readWork(workspace, repo, orCommits);
  delete work.branches[`refs/heads/${branch}`];
  const onBranch = await returnToBranch(workspace, work, refs.get(`refs/heads/${branch}`));
  const base = await findBase(workspace, baseSha, onBranch.head, signal);
  return { ...(await listNewFiles(workspace, onBranch, [base])), base };
}

/** A commit on no branch, which carries the uncommitted work in a bundle. */
export function commitSnapshot({ repo, head, tree }: Work, date?: string): Promise<string> {
  const env = { ...AS_DEBRIEF, ...(date && { GIT_AUTHOR_DATE: date, GIT_COMMITTER_DATE: date }) };
  const parents = head ? ['-p', head] : [];
  return repo.git(['commit-tree', '--no-gpg-sign', '-m', 'Uncommitted work', ...parents, tree], {
    env,
  });
}

/** The work as it stands on HEAD, and the repository's refs by full name. */
async function readWork(
  workspace: Workspace,
  repo: Repository,
  orCommits: boolean,
): Promise<{ work: Work; refs: Map<string, string> }> {
  const files = await writeTree(workspace, repo).catch(async (error: unknown): Promise<Files> => {
    const tree = orCommits && (await repo.tryGit(['rev-parse', '--verify', 'HEAD^{tree}']));
    if (!tree || !tree.ok) throw error;
    const detail = `had uncommitted files that could not be saved: ${String(error)}`;
    return { tree: tree.stdout, lost: [{ path: '.', detail }], submodules: [], unmerged: [] };
  });
  const refs = await readRefs(repo);
  const head = refs.get('HEAD');
  const { tree, submodules, lost } = await readSubmodules(workspace, repo, files, head);
  const stash = refs.get('refs/stash');
  const work = {
    repo,
    head,
    tree,
    uncommitted: tree !== (await treeOf(repo, head, tree)),
    operation: await findOperation(repo, head, files.unmerged),
    branches: ownBranches(workspace, refs),
    lfs: [],
    submodules,
    lost: [...files.lost, ...lost, ...(stash ? await findStashed(repo, tree) : [])],
  };
  return { work, refs };
}

async function readRefs(repo: Repository): Promise<Map<string, string>> {
  const { ok, stdout, stderr } = await repo.tryGit(['show-ref', '--head']);
  // It also fails, but says nothing, when there are no refs yet.
  if (!ok && stderr) throw new Error(`git show-ref failed: ${stderr}`);
  return new Map(split(stdout).map((line) => line.split(' ').toReversed() as [string, string]));
}

/** Before the first commit it is the empty tree, in the same format as `like`. */
export async function treeOf(
  repo: Repository,
  commit: string | undefined,
  like: string,
): Promise<string> {
  return commit ? repo.git(['rev-parse', `${commit}^{tree}`]) : emptyTree(formatOf(like));
}

/** Branches at a commit that the repository has, such as the clone's own `main`, hold no work. */
function ownBranches(workspace: Workspace, refs: Map<string, string>): Record<string, string> {
  const under = (prefix: string): [string, string][] =>
    [...refs].filter(([name]) => name.startsWith(prefix));
  const known = new Set([workspace.target?.sha, ...under('refs/remotes/').map(([, sha]) => sha)]);
  return Object.fromEntries(under('refs/heads/').filter(([, sha]) => !known.has(sha)));
}

/** A stash that was applied and not dropped holds nothing that the files do not. */
async function findStashed(repo: Repository, tree: string): Promise<Unsaved[]> {
  const differ = (from: string, to: string): Promise<string[]> =>
    repo.lines(['diff-tree', '-r', '-z', '--name-only', from, to]);
  const paths = new Set<string>();
  for (const stash of await repo.lines(['rev-list', '--walk-reflogs', 'refs/stash'])) {
    const untracked = await repo.findCommit(`${stash}^3`);
    const parts: [string, string][] = [[`${stash}^1`, stash]];
    if (untracked) parts.push([emptyTree(formatOf(tree)), untracked]);
    for (const [before, after] of parts) {
      const missing = new Set(await differ(tree, after));
      for (const path of await differ(before, after)) if (missing.has(path)) paths.add(path);
    }
  }
  return [...paths].map((path) => ({ path, detail: STASHED }));
}

/**
 * A submodule's new commit goes into the tree only if its own repository has that commit. Otherwise
 * the branch would point at something that nobody can fetch.
 */
async function readSubmodules(
  workspace: Workspace,
  repo: Repository,
  files: Files,
  head: string | undefined,
): Promise<Pick<Work, 'tree' | 'submodules' | 'lost'>> {
  const submodules = new Map<string, Work>();
  const lost: Unsaved[] = [];
  const moved: [path: string, commit: string][] = [];
  const unpublished: string[] = [];
  for (const path of files.submodules) {
    const inner = await repo.nested(path);
    const start = workspace.submodules.get(inner.path);
    const known = ['--remotes', ...(start ? [start] : [])];
    const found = await readWork(workspace, inner, false);
    const work = await listNewFiles(workspace, found.work, known);
    lost.push(...work.lost.map((item) => ({ ...item, path: join(path, item.path) })));

    const ahead = await hasOwnCommits(inner, work.head ? [work.head] : [], start);
    if (ahead) unpublished.push(path);
    else if (work.head && work.head !== start) moved.push([path, work.head]);
    const aside = await hasOwnCommits(inner, Object.values(work.branches), start);
    if (ahead || aside || work.uncommitted || work.operation || work.submodules.size > 0)
      submodules.set(path, work);
  }
  if (moved.length + unpublished.length === 0) return { tree: files.tree, submodules, lost };

  const { index } = workspace;
  await repo.git(['read-tree', files.tree], index);
  const input = moved.map(([path, commit]) => `160000 ${commit}\t${path}\0`).join('');
  await repo.git(['update-index', '-z', '--index-info'], { ...index, input });
  if (unpublished.length > 0) {
    const from = head ?? emptyTree(formatOf(files.tree));
    await repo.git(['--literal-pathspecs', 'reset', '--quiet', from, '--', ...unpublished], index);
  }
  return { tree: await repo.git(['write-tree'], index), submodules, lost };
}

async function hasOwnCommits(repo: Repository, tips: string[], start?: string): Promise<boolean> {
  const others = tips.filter((tip) => tip !== start);
  if (others.length === 0) return false;
  const known = ['--remotes', ...(start ? [start] : [])];
  return (await repo.git(['rev-list', '--max-count=1', ...others, '--not', ...known])) !== '';
}

/** Wherever the agent ended, its work counts as being on the task's branch. */
async function returnToBranch(
  workspace: Workspace,
  here: Work,
  tip: string | undefined,
): Promise<Snapshot> {
  const { repo, head, operation } = here;
  if (tip === head) return here;
  // A rebase works on a detached HEAD, and moves the branch only at its end.
  if (operation?.name === 'rebase' && tip) return { ...here, head: tip, uncommitted: true };
  if (!tip || (head && (await repo.contains(head, tip)))) return { ...here, leftBranch: true };

  const other = await commitSnapshot(here);
  const merge = ['merge-tree', '--write-tree', '--allow-unrelated-histories', tip, other];
  const { ok, stdout } = await repo.tryGit(merge);
  // Git before 2.38 has no such merge.
  const [merged] = /^[0-9a-f]+$/m.exec(stdout) ?? [];
  const elsewhere = "The agent left the task's branch, and what it did elsewhere";
  if (merged && !ok) workspace.note(`${elsewhere} was merged in, with conflicts.`);
  const lost = merged
    ? []
    : [{ path: '.', detail: 'has work on another branch, which was not saved.' }];
  const before = await treeOf(repo, tip, tip);
  const tree = merged ?? before;
  return {
    ...here,
    head: tip,
    tree,
    uncommitted: tree !== before,
    operation: undefined,
    lost: [...here.lost, ...lost],
    leftBranch: true,
  };
}

// What a workspace holds: the task's commits, and the work on top of them.
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { writeTree } from './tree.ts';
import { DEBRIEF_IDENTITY, type Workspace } from './workspace.ts';

export interface Snapshot {
  /** Absent in a plain folder. */
  head?: string;
  /** All unignored files, committed or not. */
  tree: string;
  uncommitted: boolean;
  /** The agent left the task's branch, so the folder does not show what `tree` holds. */
  leftBranch?: boolean;
}

const AS_DEBRIEF = {
  GIT_AUTHOR_NAME: DEBRIEF_IDENTITY.name,
  GIT_AUTHOR_EMAIL: DEBRIEF_IDENTITY.email,
  GIT_COMMITTER_NAME: DEBRIEF_IDENTITY.name,
  GIT_COMMITTER_EMAIL: DEBRIEF_IDENTITY.email,
};

/** Nothing, and no git command, for a plain folder that is empty. */
export async function takeSnapshot(
  workspace: Workspace,
  signal: AbortSignal,
): Promise<Snapshot | undefined> {
  const { baseSha, branch } = workspace;
  if (!baseSha && workspace.isEmpty()) return undefined;
  await workspace.ensureGit(signal);
  if (!baseSha) return { tree: await writeTree(workspace, signal), uncommitted: true };

  const [head, tip] = await findCommits(workspace, ['HEAD', `refs/heads/${branch}`], signal);
  const tree = await writeTree(workspace, signal);
  const here = { head: head?.sha, tree, uncommitted: tree !== head?.tree };
  if (!tip) return { ...here, head: here.head ?? baseSha, leftBranch: true };
  if (head?.sha === tip.sha) return here;
  if (head && (await isAncestor(workspace, tip.sha, head.sha, signal)))
    return { ...here, leftBranch: true };

  const merged = await mergeOnto(workspace, tip, here, signal);
  return { head: tip.sha, tree: merged, uncommitted: merged !== tip.tree, leftBranch: true };
}

/** A commit on no branch, which carries the uncommitted work in a bundle. */
export function commitSnapshot(
  workspace: Workspace,
  snapshot: Snapshot,
  signal: AbortSignal,
): Promise<string> {
  return workspace.git(commitTree(snapshot, 'Uncommitted work'), { signal, env: AS_DEBRIEF });
}

/** Commits what the agent left, under the runner's git identity. No agent may be running. */
export async function commitLeftovers(
  workspace: Workspace,
  message: string,
  signal: AbortSignal,
): Promise<void> {
  const snapshot = workspace.baseSha ? await takeSnapshot(workspace, signal) : undefined;
  if (!snapshot?.head || !(snapshot.uncommitted || snapshot.leftBranch)) return;
  const commit = snapshot.uncommitted
    ? await workspace.git(commitTree(snapshot, message), { signal })
    : snapshot.head;
  // A git command of the agent's may have been killed while it held the lock.
  await rm(join(workspace.gitFolder, 'index.lock'), { force: true });
  const move = snapshot.leftBranch ? ['checkout', '--force', '-B', workspace.branch] : ['reset'];
  await workspace.git([...move, '--quiet', commit], { signal });
}

interface Commit {
  sha: string;
  tree: string;
}

/** Nothing for a name that has no commit, such as a deleted branch. */
async function findCommits(
  workspace: Workspace,
  names: string[],
  signal: AbortSignal,
): Promise<(Commit | undefined)[]> {
  const input = names.map((name) => `${name}\n${name}^{tree}\n`).join('');
  const found = await workspace.git(['cat-file', '--batch-check=%(objectname)'], { signal, input });
  const lines = found.split('\n');
  return names.map((_, i) => {
    const [sha, tree] = lines.slice(2 * i);
    return sha && tree && !sha.endsWith(' missing') ? { sha, tree } : undefined;
  });
}

async function isAncestor(
  workspace: Workspace,
  older: string,
  newer: string,
  signal: AbortSignal,
): Promise<boolean> {
  return (await workspace.tryGit(['merge-base', '--is-ancestor', older, newer], { signal })).ok;
}

/** The branch has commits that the folder lacks. Returns a tree with the work of both. */
async function mergeOnto(
  workspace: Workspace,
  tip: Commit,
  here: Snapshot,
  signal: AbortSignal,
): Promise<string> {
  const other = await commitSnapshot(workspace, here, signal);
  const merge = ['merge-tree', '--write-tree', '--allow-unrelated-histories', tip.sha, other];
  const { ok, stdout } = await workspace.tryGit(merge, { signal });
  // Git before 2.38 has no such merge.
  const [tree] = /^[0-9a-f]+$/m.exec(stdout) ?? [];
  const result = tree ? 'was merged in, with conflicts' : 'was not saved';
  if (!ok) workspace.note(`The agent left the task's branch, and what it did elsewhere ${result}.`);
  return tree ?? tip.tree;
}

function commitTree({ head, tree }: Snapshot, message: string): string[] {
  return ['commit-tree', '--no-gpg-sign', '-m', message, ...(head ? ['-p', head] : []), tree];
}

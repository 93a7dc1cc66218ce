// Writes a workspace's changes as the two files that a checkpoint stores.
import { writeFile } from 'node:fs/promises';
import type { SavedWorkspace } from '@debrief/shared/task';
import { asLines, emptyTree, formatOf, isEmptyTree } from '../workspace/git.ts';
import type { Workspace } from '../workspace/workspace.ts';

export interface Commits {
  /** What the bundle leaves out. */
  base?: string;
  head?: string;
  snapshot?: string;
  state?: string;
}

/**
 * The header is written here because `git bundle create` takes only refs that exist, and the
 * agent's refs must not be moved under it.
 */
export async function writeBundle(
  workspace: Workspace,
  { base, head, snapshot, state }: Commits,
  signal: AbortSignal,
): Promise<string> {
  const tip = head ?? snapshot;
  const refs = Object.entries({
    [`refs/heads/${workspace.branch}`]: tip,
    // Without it, a clone of the bundle would check nothing out.
    HEAD: tip,
    'refs/debrief/snapshot': snapshot,
    'refs/debrief/state': state,
  }).flatMap(([name, sha]) => (sha ? [{ name, sha }] : []));
  const needed = base && !isEmptyTree(base) ? [base] : [];
  const header = [
    ...(formatOf(base ?? '') === 'sha1'
      ? ['# v2 git bundle']
      : ['# v3 git bundle', '@object-format=sha256']),
    ...needed.map((sha) => `-${sha} base`),
    ...refs.map(({ name, sha }) => `${sha} ${name}`),
  ];
  const path = workspace.hostPath('work.bundle');
  await writeFile(path, `${asLines(header)}\n`);
  const input = asLines([...refs.map(({ sha }) => sha), ...needed.map((sha) => `^${sha}`)]);
  await workspace.git(
    ['pack-objects', '--quiet', '--revs', '--thin', '--delta-base-offset', '--stdout'],
    { signal, input, appendTo: path },
  );
  return path;
}

export interface Change {
  /** Absent in a plain folder. */
  base?: string;
  tree: string;
}

/** Plumbing, so that the user's diff settings cannot make a patch that `git apply` refuses. */
export async function writePatch(
  workspace: Workspace,
  change: Change,
  { binary, signal }: { binary: boolean; signal: AbortSignal },
): Promise<string> {
  const path = workspace.hostPath('work.patch');
  await writeFile(path, '');
  await workspace.git(diffOf(change, binary ? '--binary' : '--patch'), { signal, appendTo: path });
  return path;
}

export async function countChanges(
  workspace: Workspace,
  change: Change,
  signal: AbortSignal,
): Promise<Pick<SavedWorkspace, 'files_changed' | 'additions' | 'deletions'>> {
  const summary = await workspace.git(diffOf(change, '--shortstat'), { signal });
  const count = (noun: string): number =>
    Number(new RegExp(`(\\d+) ${noun}`).exec(summary)?.[1] ?? 0);
  return {
    files_changed: count('file'),
    additions: count('insertion'),
    deletions: count('deletion'),
  };
}

function diffOf({ base = emptyTree(), tree }: Change, format: string): string[] {
  return ['diff-tree', '-r', '--find-renames', format, base, tree];
}

// Writes a workspace's changes as the two files that a checkpoint stores.
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Workspace } from '../workspace/workspace.ts';

const EMPTY_TREE = '4b825dc642cb6eb9a060e54bf8d69288fbee4904';
const SNAPSHOT_REF = 'refs/debrief/snapshot';

/**
 * The header is written here because `git bundle create` takes only refs that exist, and the
 * agent's refs must not be moved under it.
 */
export async function writeBundle(
  workspace: Workspace,
  commits: { head?: string; snapshot?: string },
  signal: AbortSignal,
): Promise<string> {
  const { baseSha, branch } = workspace;
  const { head, snapshot } = commits;
  const header = [
    '# v2 git bundle',
    baseSha && `-${baseSha} base`,
    `${head ?? snapshot} refs/heads/${branch}`,
    snapshot && `${snapshot} ${SNAPSHOT_REF}`,
  ];
  const path = join(workspace.scratch, 'work.bundle');
  await writeFile(path, `${header.filter(Boolean).join('\n')}\n\n`);
  const input = `${snapshot ?? head}\n${baseSha ? `^${baseSha}\n` : ''}`;
  await workspace.git(
    ['pack-objects', '--quiet', '--revs', '--thin', '--delta-base-offset', '--stdout'],
    { signal, input, appendTo: path },
  );
  return path;
}

/** Plumbing, so that the user's diff settings cannot make a patch that `git apply` refuses. */
export async function writePatch(
  workspace: Workspace,
  tree: string,
  signal: AbortSignal,
): Promise<string> {
  const path = join(workspace.scratch, 'work.patch');
  await writeFile(path, '');
  await workspace.git(diffTo(workspace, tree, '--patch', '--binary'), { signal, appendTo: path });
  return path;
}

export async function countChangedFiles(
  workspace: Workspace,
  tree: string,
  signal: AbortSignal,
): Promise<number> {
  const names = await workspace.git(diffTo(workspace, tree, '--name-only', '-z'), { signal });
  return names.split('\0').length - 1;
}

function diffTo(workspace: Workspace, tree: string, ...format: string[]): string[] {
  return ['diff-tree', '-r', '--find-renames', ...format, workspace.baseSha ?? EMPTY_TREE, tree];
}

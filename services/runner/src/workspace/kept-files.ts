// Writing every file is most of what a large repository's run takes to start. So the files that
// Debrief checked out, and that nothing has touched since, can be kept for the task's next run.
// Nothing that a run wrote is kept: `.git` is cloned afresh, and the work comes from the checkpoint.
import { realpathSync } from 'node:fs';
import { copyFile, rename, stat, utimes } from 'node:fs/promises';
import { join } from 'node:path';
import type { Env } from '@debrief/shared/settings';
import { capture } from '../processes/host.ts';
import { asLines, emptyTree, formatOf } from './git.ts';
import type { Remote } from './remote.ts';
import { Repository } from './repository.ts';
import type { Workspace } from './workspace.ts';

/** A folder of files, and the git index that was written with them. No run can reach the index. */
export interface KeptFiles {
  folder: string;
  index: string;
}

/**
 * Writing, renaming, linking or changing the mode of a file sets its ctime, which no program can
 * set back. This deletes each file whose ctime is later than the index "$1", and every `.git`.
 * The folders that remain get the mode of a new one.
 */
const DELETE_TOUCHED = String.raw`
find . -xdev -depth -mindepth 1 \
  \( -type d -empty -o ! -type d \( -cnewer "$1" -o -path '*/.git/*' \) \) -delete \
  -o -type d -cnewer "$1" -exec chmod =rwx {} + &&
chmod =rwx . && du -sk .`;

/** Call it after the checkout, and before anything of the task's runs. */
export async function markCheckout(workspace: Workspace): Promise<void> {
  const index = workspace.hostPath('checkout.index');
  await copyFile(join(workspace.gitFolder, 'index'), index);
  // A file system's clock moves in ticks, so a file of this very tick must count as later.
  const justBefore = new Date(Math.floor((await stat(index)).mtimeMs) - 1);
  await utimes(index, justBefore, justBefore);
  workspace.checkout = { folder: workspace.path, index };
}

/** No process of the run may be left. Returns the bytes that the rest takes on the disk. */
export async function deleteTouched({ folder, index }: KeptFiles, env: Env): Promise<number> {
  if (realpathSync(folder) !== folder) throw new Error('The workspace was replaced by a link.');
  const { ok, stdout, stderr } = await capture({
    argv: ['/bin/sh', '-c', DELETE_TOUCHED, 'sh', index],
    cwd: folder,
    env: { PATH: env.PATH },
    signal: new AbortController().signal,
  });
  if (!ok) throw new Error(stderr);
  return Number.parseInt(stdout, 10) * 1024 + (await stat(index)).size;
}

/**
 * Deletes what the index does not list, since the files of a renamed folder keep their ctime. Git
 * reads no settings among the files: the mirror stands in for their `.git`.
 */
export async function deleteUntracked(
  { folder, index }: KeptFiles,
  remote: Remote,
  signal: AbortSignal,
): Promise<void> {
  const { gitFolder } = remote.mirror(signal);
  const files = new Repository(remote.git, { gitFolder, workTree: folder }, signal);
  const env = { GIT_INDEX_FILE: index };
  // `git clean` never looks into a submodule's folder, so submodules leave the index first.
  const entries = await files.git(['ls-files', '--stage'], { env });
  const input = asLines([...entries.matchAll(/^160000 .*\t(.*)/gm)].map(([, path = '']) => path));
  if (input) await files.git(['update-index', '--force-remove', '--stdin'], { env, input });
  await files.git(['clean', '--quiet', '-ffdx'], { env });
}

/**
 * Puts the files into a fresh clone, whose checkout then writes only those that are missing or
 * differ. It replaces the workspace's folder, so no sandbox may have been started on that yet.
 */
export async function moveIn({ folder, index }: KeptFiles, workspace: Workspace): Promise<void> {
  // Git reads a file again if it is no older than the index. `deleteTouched` has made that needless.
  const now = new Date();
  await utimes(index, now, now);
  await rename(index, join(workspace.gitFolder, 'index'));
  await rename(workspace.gitFolder, join(folder, '.git'));
  await rename(folder, workspace.path);
}

/** Git does not write a file again when only its attributes, such as its line endings, have changed. */
export async function dropIfAttributesDiffer(repo: Repository, commit: string): Promise<void> {
  const differing = await repo.lines(['diff-index', '--cached', '-z', '--name-only', commit]);
  if (differing.some((path) => path.endsWith('.gitattributes')))
    await repo.git(['read-tree', '--reset', '-u', emptyTree(formatOf(commit))]);
}

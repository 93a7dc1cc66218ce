// Git LFS. The host moves content to and from the server; it crosses into a workspace as plain files.
import { constants, existsSync } from 'node:fs';
import { copyFile, mkdir, rm } from 'node:fs/promises';
import { dirname, join, relative } from 'node:path';
import { firstLine } from '@debrief/shared/task';
import { messageOf } from '@debrief/shared/util';
import { asLines, REMOTE } from './git.ts';
import type { Remote } from './remote.ts';
import type { Repository } from './repository.ts';
import { writeTree } from './tree.ts';
import type { Workspace } from './workspace.ts';

const POINTER =
  /^(\w+) blob \d+\nversion https:\/\/git-lfs\.github\.com\/spec\/v1\noid sha256:([0-9a-f]{64})\nsize (\d+)$/gm;
/** A pointer's length varies only with the digits of its size. */
const POINTER_BYTES = { min: 126, max: 140 };

const LIST_FILES = ['ls-files', '--cached', '--others', '--exclude-standard', ':(attr:filter=lfs)'];

/** Git LFS would also bring back the files that the agent has deleted. "$1" holds their names meanwhile. */
const CHECK_OUT_HEAD = `git ls-files -z --deleted > "$1" || exit
git lfs checkout; status=$?
xargs -0 rm -f -- < "$1" && exit $status`;

/** Git LFS fills in only the files at HEAD, so for a moment HEAD is a commit of the tree "$1". */
const CHECK_OUT_TREE = `commit=$(git commit-tree --no-gpg-sign -m Files "$1") || exit
head=$(cat "$GIT_DIR/HEAD")
echo "$commit" > "$GIT_DIR/HEAD"
git lfs checkout > /dev/null
git lfs ls-files
echo "$head" > "$GIT_DIR/HEAD"`;

/** Where a git folder keeps the content with this id. */
export function lfsPath(id: string): string {
  return join('lfs/objects', id.slice(0, 2), id.slice(2, 4), id);
}

/** For each of these blobs that is a pointer, the id and size of the content that it stands for. */
export async function readPointers(
  repo: Repository,
  blobs: { id: string; size: number }[],
): Promise<Map<string, { lfs: string; size: number }>> {
  const likely = blobs.filter(({ size }) => size >= POINTER_BYTES.min && size <= POINTER_BYTES.max);
  if (likely.length === 0) return new Map();
  const texts = await repo.git(['cat-file', '--batch'], {
    input: asLines(likely.map(({ id }) => id)),
  });
  return new Map(
    [...texts.matchAll(POINTER)].map(([, id = '', lfs = '', size]) => [
      id,
      { lfs, size: Number(size) },
    ]),
  );
}

/**
 * Brings the content that a fresh checkout needs, as far as these commits of the mirror have it.
 * Returns false for a repository that has no LFS files.
 */
export async function fetchLfs(
  repo: Repository,
  remote: Remote,
  commits: string[],
  signal: AbortSignal,
): Promise<{ failure?: string } | false> {
  if (!(await hasLfsFiles(repo))) return false;
  const mirror = remote.mirror(signal);
  const fetched =
    commits.length > 0 ? await mirror.tryGit(['lfs', 'fetch', REMOTE, ...commits]) : undefined;
  const listed = await repo.tryGit(['lfs', 'ls-files', '--long']);
  for (const id of new Set(listed.stdout.match(/^[0-9a-f]{64}/gm))) {
    const [from, to] = [join(mirror.gitFolder, lfsPath(id)), join(repo.gitFolder, lfsPath(id))];
    if (!existsSync(from)) continue;
    await mkdir(dirname(to), { recursive: true });
    await copyFile(from, to, constants.COPYFILE_FICLONE);
  }
  return { failure: fetched?.ok === false ? fetched.stderr : undefined };
}

export async function hasLfsFiles(repo: Repository): Promise<boolean> {
  return (await repo.git(LIST_FILES)) !== '';
}

/** Replaces pointers with their content. Content that is missing is a note, not a failure. */
export async function checkOutLfs(
  workspace: Workspace,
  repo: Repository,
  failure?: string,
): Promise<void> {
  const fault = await repo
    .shell(CHECK_OUT_HEAD, [join(workspace.scratch, 'deleted')])
    .then(() => undefined, messageOf);
  const { tree } = await writeTree(workspace, repo);
  const listing = await repo.shell(CHECK_OUT_TREE, [tree], workspace.index);
  const missing = [...listing.matchAll(/^\w+ - (.+)/gm)].map(([, path = '']) =>
    relative(workspace.path, join(repo.path, path)),
  );
  // Without git-lfs, nothing is listed. Before a first commit, only the first step fails.
  if (missing.length === 0 && (fault === undefined || listing !== '')) return;
  const cause = firstLine(failure ?? fault ?? '', 500);
  const text = `Git LFS files could not be fetched, and hold only pointers: ${missing.join(', ') || 'all of them'}. ${cause}`;
  workspace.note(text.trim());
  workspace.news.push(text.trim());
}

/** Uploads what `unpackLfs` wrote, and returns git's reason if that fails. */
export async function pushLfs(stage: Repository, ids: string[]): Promise<string | undefined> {
  if (ids.length === 0) return undefined;
  const { ok, stderr } = await stage.tryGit(['lfs', 'push', '--object-id', REMOTE, ...ids]);
  return ok ? undefined : stderr;
}

/** Writes the content that a checkpoint's `state` commit carries into the git folder of `stage`. */
export async function unpackLfs(stage: Repository, state: string): Promise<string[]> {
  const listing = await stage.git(['ls-tree', '-r', state, '--', 'git/lfs']);
  const found = [...listing.matchAll(/^100644 blob (\w+)\t.*\/([0-9a-f]{64})$/gm)];
  for (const [, blob = '', id = ''] of found) {
    const appendTo = join(stage.gitFolder, lfsPath(id));
    await mkdir(dirname(appendTo), { recursive: true });
    await rm(appendTo, { force: true });
    await stage.git(['cat-file', 'blob', blob], { appendTo });
  }
  return found.map(([, , id = '']) => id);
}

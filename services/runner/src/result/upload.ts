// The API has no git, and a patch holds only the changed lines. So the files that a task added or
// changed are also stored whole: one after another in one stored file, with an index in a second.
import { RESULT_LIMITS, type ResultIndex } from '@debrief/shared/result';
import { PART_BYTES, uploadFile } from '@debrief/shared/store';
import type { SavedResult, SavedWorkspace, StoredFile } from '@debrief/shared/task';
import type { ClaimedRun } from '../worker/claim.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { readInside } from './read-inside.ts';

type Pieces = AsyncIterable<Buffer> | Iterable<Buffer>;

/** They are read from the folder and not from git, where an LFS file is only a pointer. */
export async function uploadFiles(
  claimed: ClaimedRun,
  workspace: Workspace,
  saved: SavedWorkspace | undefined,
  signal: AbortSignal,
): Promise<Pick<SavedResult, 'index' | 'contents'>> {
  if (!saved?.files_changed) return {};
  const paths = await listAddedOrChanged(workspace, saved, signal);
  if (claimed.task.verify) await undoCheck(workspace, signal);
  const index: ResultIndex = [];

  async function* readAll(): AsyncGenerator<Buffer> {
    let offset = 0;
    for (const path of paths) {
      signal.throwIfAborted();
      const limit = Math.min(RESULT_LIMITS.file, RESULT_LIMITS.files - offset);
      const file = await readInside(workspace.path, path, limit);
      if (file) index.push({ path, size: file.size, offset: file.bytes && offset });
      if (!file?.bytes) continue;
      offset += file.size;
      yield file.bytes;
    }
  }

  const contents = await uploadBytes(claimed, readAll());
  return { contents, index: await uploadBytes(claimed, [Buffer.from(JSON.stringify(index))]) };
}

export function uploadBytes(
  { runner, task, run }: ClaimedRun,
  pieces: Pieces,
): Promise<StoredFile> {
  return uploadFile(runner.backend.store, task.id, run.number, inWholeParts(pieces));
}

/** A check may rewrite or delete the agent's files, as `make clean` does. That is not in the commit either. */
async function undoCheck(workspace: Workspace, signal: AbortSignal): Promise<void> {
  const { finished } = workspace;
  if (!finished || finished.uncommitted) return;
  const restore = ['restore', `--source=${finished.tree}`, '--worktree', ':/'];
  await workspace.open(signal).tryGit(restore, { env: { GIT_LFS_SKIP_SMUDGE: '0' } });
}

async function listAddedOrChanged(
  workspace: Workspace,
  { base_sha, tree_sha }: SavedWorkspace,
  signal: AbortSignal,
): Promise<string[]> {
  const names = ['-r', '-z', '--name-only'];
  const args = base_sha
    ? ['diff-tree', ...names, '--diff-filter=d', base_sha, tree_sha]
    : ['ls-tree', ...names, '--full-tree', tree_sha];
  return (await workspace.git(args, { signal })).split('\0').filter(Boolean);
}

/** With parts of one size, an offset tells which part to read. */
async function* inWholeParts(pieces: Pieces): AsyncGenerator<Buffer> {
  let held: Buffer[] = [];
  let bytes = 0;
  for await (const piece of pieces) {
    held.push(piece);
    bytes += piece.length;
    if (bytes < PART_BYTES) continue;
    let rest = Buffer.concat(held);
    for (; rest.length >= PART_BYTES; rest = rest.subarray(PART_BYTES)) {
      yield rest.subarray(0, PART_BYTES);
    }
    [held, bytes] = [[rest], rest.length];
  }
  if (bytes > 0) yield Buffer.concat(held);
}

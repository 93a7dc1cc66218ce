// Records a workspace's files as a git tree, without disturbing an agent that is at work in it.
import { existsSync } from 'node:fs';
import { cp, rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { GitOptions } from './git.ts';
import type { Workspace } from './workspace.ts';

const NESTED = /embedded git repository: (.+)|'(.+)\/' does not have a commit checked out/g;
const UNREADABLE = /unable to index file '(.*[^/])'$/gm;
const EMPTY_BLOB = 'e69de29bb2d1d6434b8b29ae775ad8c2e48c5391';
const MAX_NESTING = 4;

const LEFT_BEHIND = {
  'refs/stash': 'Stashed changes were not saved.',
  MERGE_HEAD: 'A merge was in progress: its files were saved, but not its state.',
  'rebase-merge': 'A rebase was in progress: its files were saved, but not its state.',
  'rebase-apply': 'A rebase was in progress: its files were saved, but not its state.',
};

/** The tree of all unignored files, committed or not. What it cannot hold goes into the notes. */
export async function writeTree(workspace: Workspace, signal: AbortSignal): Promise<string> {
  const options = { signal, env: { GIT_INDEX_FILE: await copyIndex(workspace) } };
  for (let depth = 0; ; depth += 1) {
    const nested = await addAll(workspace, options);
    if (nested.length === 0 || depth === MAX_NESTING) break;
    await includeAsPlainFolders(workspace, nested, options);
  }

  for (const [path, note] of Object.entries(LEFT_BEHIND)) {
    if (existsSync(join(workspace.gitFolder, path))) workspace.note(note);
  }
  if (!workspace.baseSha && existsSync(join(workspace.path, '.git')))
    noteRepository(workspace, '.');
  return workspace.git(['write-tree'], options);
}

/** An empty index would drop files that are tracked but ignored. */
async function copyIndex(workspace: Workspace): Promise<string> {
  const [original, copy] = [join(workspace.gitFolder, 'index'), join(workspace.scratch, 'index')];
  await Promise.all([copy, `${copy}.lock`].map((path) => rm(path, { force: true })));
  // Git rereads files that are as new as the index. With a later time, it would miss such edits.
  if (existsSync(original)) await cp(original, copy, { preserveTimestamps: true });
  return copy;
}

/** Returns the folders that git passed over, as being repositories of their own. */
async function addAll(workspace: Workspace, options: GitOptions): Promise<string[]> {
  const { stderr } = await workspace.tryGit(['add', '--all', '--ignore-errors'], options);
  if (/^fatal: /m.test(stderr)) throw new Error(`git add failed: ${stderr}`);
  for (const [, path] of stderr.matchAll(UNREADABLE)) {
    workspace.note(`${path} could not be read, and was not saved.`);
  }
  return [...stderr.matchAll(NESTED)].map(([, full, empty]) => full ?? empty ?? '');
}

/** `git add` skips a nested repository unless it tracks a file there, so this adds a made-up one. */
async function includeAsPlainFolders(
  workspace: Workspace,
  folders: string[],
  options: GitOptions,
): Promise<void> {
  const input = folders
    .map((folder) => `100644 ${EMPTY_BLOB}\t${folder}/.debrief-absent\0`)
    .join('');
  await workspace.git(['update-index', '--add', '--replace', '-z', '--index-info'], {
    ...options,
    input,
  });
  for (const folder of folders) noteRepository(workspace, folder);
}

function noteRepository(workspace: Workspace, folder: string): void {
  workspace.note(`The repository in ${folder}/ was saved as plain files, without its history.`);
}

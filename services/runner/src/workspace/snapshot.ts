// Reads the state of a workspace without disturbing an agent that is at work in it.
import { existsSync } from 'node:fs';
import { cp, readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { DEBRIEF_IDENTITY, type Workspace } from './workspace.ts';

export interface Snapshot {
  /** Absent in a plain folder. */
  head?: string;
  /** All unignored files, committed or not. */
  tree: string;
  uncommitted: boolean;
}

const AS_DEBRIEF = {
  GIT_AUTHOR_NAME: DEBRIEF_IDENTITY.name,
  GIT_AUTHOR_EMAIL: DEBRIEF_IDENTITY.email,
  GIT_COMMITTER_NAME: DEBRIEF_IDENTITY.name,
  GIT_COMMITTER_EMAIL: DEBRIEF_IDENTITY.email,
};

const NESTED = /embedded git repository: (.+)|'(.+)\/' does not have a commit checked out/g;
const UNREADABLE = /unable to index file '(.+)'/g;
const LEFT_BEHIND = {
  'refs/stash': 'Stashed changes were not saved.',
  MERGE_HEAD: 'A merge was in progress: its files were saved, but not its state.',
  'rebase-merge': 'A rebase was in progress: its files were saved, but not its state.',
  'rebase-apply': 'A rebase was in progress: its files were saved, but not its state.',
};
const MAX_NOTES = 20;

/** Nothing, and no git command, for a plain folder that is empty. */
export async function takeSnapshot(
  workspace: Workspace,
  signal: AbortSignal,
): Promise<Snapshot | undefined> {
  const isEmpty = (files: string[]): boolean => files.length === 0;
  if (!workspace.baseSha && (await readdir(workspace.path).then(isEmpty, () => false)))
    return undefined;
  await workspace.ensureGit(signal);

  const revisions =
    workspace.baseSha && (await workspace.git(['rev-parse', 'HEAD', 'HEAD^{tree}'], { signal }));
  const [head, headTree] = revisions?.split('\n') ?? [];
  const tree = await writeTree(workspace, signal);
  return { head, tree, uncommitted: tree !== headTree };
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
  if (!snapshot?.uncommitted) return;
  const commit = await workspace.git(commitTree(snapshot, message), { signal });
  // A git command of the agent's may have been killed while it held the lock.
  await rm(join(workspace.gitFolder, 'index.lock'), { force: true });
  await workspace.git(['reset', '--quiet', commit], { signal });
}

function commitTree({ head, tree }: Snapshot, message: string): string[] {
  return ['commit-tree', '--no-gpg-sign', '-m', message, ...(head ? ['-p', head] : []), tree];
}

async function writeTree(workspace: Workspace, signal: AbortSignal): Promise<string> {
  const [original, copy] = [join(workspace.gitFolder, 'index'), join(workspace.scratch, 'index')];
  await Promise.all([copy, `${copy}.lock`].map((path) => rm(path, { force: true })));
  // An empty index would drop files that are tracked but ignored. The time tells git which
  // entries are too fresh to trust.
  if (existsSync(original)) await cp(original, copy, { preserveTimestamps: true });

  const options = { signal, env: { GIT_INDEX_FILE: copy } };
  const { stderr } = await workspace.tryGit(['add', '--all', '--ignore-errors'], options);
  if (/^fatal: /m.test(stderr)) throw new Error(`git add failed: ${stderr}`);
  for (const note of notesOn(workspace, stderr)) {
    if (workspace.notes.size < MAX_NOTES) workspace.notes.add(note);
  }
  return workspace.git(['write-tree'], options);
}

function notesOn(workspace: Workspace, warnings: string): string[] {
  const states = Object.entries(LEFT_BEHIND).filter(([path]) =>
    existsSync(join(workspace.gitFolder, path)),
  );
  const ownRepository = !workspace.baseSha && existsSync(join(workspace.path, '.git'));
  return [
    ...states.map(([, note]) => note),
    ...(ownRepository
      ? ['The agent made a git repository: its files were saved, but not its history.']
      : []),
    ...[...warnings.matchAll(NESTED)].map(
      ([, full, empty]) => `The nested repository ${full ?? empty} was not saved.`,
    ),
    ...[...warnings.matchAll(UNREADABLE)].map(
      ([, path]) => `${path} could not be read, and was not saved.`,
    ),
  ];
}

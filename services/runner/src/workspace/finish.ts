// When the agent has ended its work: commits what it left, and finds what cannot go with the branch.
import type { Unsaved } from '@debrief/shared/task';
import { findBase } from './base.ts';
import { createCommit } from './commit.ts';
import { split } from './git.ts';
import { findLeftOnBranches, findStashed } from './left-behind.ts';
import { takeSnapshot } from './snapshot.ts';
import type { Snapshot } from './work.ts';
import type { Workspace } from './workspace.ts';

const MARKERS = 'has conflict markers.';
const IN_SUBMODULE =
  'is a submodule with changes of its own. They are kept, but cannot go with the branch.';

/** A git command of the agent's may have been killed while it held the lock, or broken the index. */
const RESET = 'rm -f "$GIT_DIR/index.lock"; git "$@" || { rm -f "$GIT_DIR/index"; git "$@"; }';

/** Call it once the agent has exited. Later checkpoints reuse its snapshot, and so omit what `verify` makes. */
export async function finishWork(
  workspace: Workspace,
  message: string,
  signal: AbortSignal,
): Promise<Unsaved[]> {
  const snapshot = workspace.remote && (await takeSnapshot(workspace, signal, { last: true }));
  if (!snapshot) return [];
  workspace.finished = snapshot;
  const conflicts = await findConflicts(snapshot);
  if (conflicts.length === 0) {
    workspace.finished = await commitLeftovers(workspace, snapshot, message, signal);
    workspace.finished = await judgeLeftBehind(workspace, workspace.finished);
  }
  const submodules = [...snapshot.submodules.keys()].map((path) => ({
    path,
    detail: IN_SUBMODULE,
  }));
  return [...conflicts, ...submodules];
}

async function commitLeftovers(
  workspace: Workspace,
  snapshot: Snapshot,
  message: string,
  signal: AbortSignal,
): Promise<Snapshot> {
  const { repo, tree, uncommitted, leftBranch, operation } = snapshot;
  const merged =
    operation?.name === 'merge' ? split(await repo.shell('cat "$GIT_DIR/MERGE_HEAD"')) : [];
  const parents = [...(snapshot.head ? [snapshot.head] : []), ...merged];
  const commits = uncommitted || merged.length > 0;
  const head = commits
    ? await createCommit(workspace, { tree, parents, message }, signal)
    : snapshot.head;
  if (head && (commits || leftBranch)) {
    const move = leftBranch ? ['checkout', '--force', '-B', workspace.branch] : ['reset'];
    await repo.shell(RESET, [...move, '--quiet', head]);
  }
  // Concluding a merge of the target moves the base.
  const base =
    merged.length > 0 && snapshot.base
      ? await findBase(workspace, snapshot.base, head, signal)
      : snapshot.base;
  return { ...snapshot, base, head, uncommitted: false, operation: undefined };
}

/** A merge, or a single cherry-pick or revert, lacks only its commit once its conflicts are resolved. */
async function findConflicts(snapshot: Snapshot): Promise<Unsaved[]> {
  const { operation } = snapshot;
  const marked = snapshot.memory?.marked ?? [];
  const found = marked.map((path) => ({ path, detail: MARKERS }));
  if (!operation) return found;

  const { name, files, unmerged } = operation;
  const hasStepsLeft = name === 'rebase' || files.includes('sequencer');
  for (const path of unmerged.filter((other) => !marked.includes(other))) {
    if (!(await wasEdited(snapshot, path)) && !(await hadMarkers(snapshot, path)))
      found.push({ path, detail: 'has a conflict that was not resolved.' });
  }
  if (!hasStepsLeft) return found;
  return [
    ...found,
    { path: '.', detail: `is in the middle of a ${name}, which is kept as it stands.` },
  ];
}

/** For a binary file, or one that a side deleted, git writes no markers and leaves one side's version. */
async function wasEdited({ repo, tree }: Snapshot, path: string): Promise<boolean> {
  const idOf = async (name: string): Promise<string> =>
    (await repo.tryGit(['rev-parse', '--verify', '--quiet', name])).stdout;
  const left = (await idOf(`:2:${path}`)) || (await idOf(`:3:${path}`));
  return left !== (await idOf(`${tree}:${path}`));
}

/** If git merged two text files by lines, a file that now equals one side was resolved that way. */
async function hadMarkers({ repo }: Snapshot, path: string): Promise<boolean> {
  const stages = await repo.git(['ls-files', '--unmerged', `:(literal,attr:!merge)${path}`]);
  const sides = stages.match(/(?<=^100\d{3} )\w+(?= [23]\t)/gm) ?? [];
  // A binary file has dashes in place of its counts.
  return sides.length === 2 && /^\d/.test(await repo.git(['diff', '--numstat', ...sides]));
}

/**
 * Forgotten work can look just like an abandoned experiment, so each branch or stash is reported as
 * `unsaved` only once. It stays in the checkpoint.
 */
async function judgeLeftBehind(workspace: Workspace, snapshot: Snapshot): Promise<Snapshot> {
  const { memory, branches, stashes } = snapshot;
  const judged = memory?.judged ?? [];
  const lost = [
    ...snapshot.lost,
    ...(await findLeftOnBranches(workspace, snapshot, judged)),
    ...(await findStashed(workspace, snapshot, judged)),
  ];
  const tips = [...Object.values(branches), ...stashes];
  return { ...snapshot, lost, memory: memory && { ...memory, judged: tips } };
}

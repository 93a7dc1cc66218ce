// When the agent has ended its work: commits what it left, and finds what cannot go with the branch.
import type { Unsaved } from '@debrief/shared/task';
import { findLeftOnBranches } from './aside.ts';
import { findBase } from './base.ts';
import { createCommit } from './commit.ts';
import { split } from './git.ts';
import { takeSnapshot } from './snapshot.ts';
import type { Snapshot } from './work.ts';
import type { Workspace } from './workspace.ts';

const MARKERS = 'has conflict markers.';
const IN_SUBMODULE =
  'is a submodule with changes of its own. They are kept, but cannot go with the branch.';

/** A git command of the agent's may have been killed while it held the lock, or broken the index. */
const RESET = 'rm -f "$GIT_DIR/index.lock"; git "$@" || { rm -f "$GIT_DIR/index"; git "$@"; }';

/** No agent may be running. From here on, the workspace's snapshot is what this saw. */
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
    workspace.finished = await judgeOtherBranches(workspace, workspace.finished);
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

/** A merge whose conflicts are all resolved lacks only its commit, and is no conflict. */
async function findConflicts(snapshot: Snapshot): Promise<Unsaved[]> {
  const { operation } = snapshot;
  const marked = snapshot.memory?.marked ?? [];
  const found = marked.map((path) => ({ path, detail: MARKERS }));
  if (!operation) return found;

  const { name, unmerged } = operation;
  const concludes = name === 'merge' || name === 'conflict';
  for (const path of unmerged.filter((other) => !marked.includes(other))) {
    if (!(await wasEdited(snapshot, path)))
      found.push({ path, detail: 'has a conflict that was not resolved.' });
  }
  if (concludes) return found;
  return [
    ...found,
    { path: '.', detail: `is in the middle of a ${name}, which is kept as it stands.` },
  ];
}

/** Git leaves no markers in a binary file, or in one that the other side deleted: it leaves one side. */
async function wasEdited({ repo, tree }: Snapshot, path: string): Promise<boolean> {
  const idOf = async (name: string): Promise<string> =>
    (await repo.tryGit(['rev-parse', '--verify', '--quiet', name])).stdout;
  const left = (await idOf(`:2:${path}`)) || (await idOf(`:3:${path}`));
  return left !== (await idOf(`${tree}:${path}`));
}

/**
 * Forgotten work looks just like an abandoned experiment, so a person hears of it once, as of a loss.
 * The branches themselves go on travelling with the work.
 */
async function judgeOtherBranches(workspace: Workspace, snapshot: Snapshot): Promise<Snapshot> {
  const left = await findLeftOnBranches(workspace, snapshot, snapshot.memory?.judged ?? []);
  const memory = snapshot.memory && {
    ...snapshot.memory,
    judged: Object.values(snapshot.branches),
  };
  return { ...snapshot, memory, lost: [...snapshot.lost, ...left] };
}

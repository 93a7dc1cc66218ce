// Making a run's workspace: a fresh clone, the saved work, and what others have added since.
import { existsSync } from 'node:fs';
import { mkdir, realpath, rm, writeFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { downloadFile, getTask, type Store } from '@debrief/shared/store';
import {
  describeUnsaved,
  namePaths,
  type SavedWorkspace,
  type TaskRecord,
} from '@debrief/shared/task';
import { readManifest, restoreState } from '../../checkpoint/state.ts';
import type { KeptWorkspaces } from '../../worker/kept.ts';
import { checkOut, cloneInto, fetchExtras } from '../../workspace/clone.ts';
import { createCommit } from '../../workspace/commit.ts';
import { emptyTree, formatOf, isEmptyTree } from '../../workspace/git.ts';
import {
  deleteUntracked,
  dropIfAttributesDiffer,
  type KeptFiles,
  moveIn,
} from '../../workspace/kept-files.ts';
import { mergeIn } from '../../workspace/merge.ts';
import type { Workspace } from '../../workspace/workspace.ts';
import { Halt } from '../halt.ts';

/** The task named by `start_from`. Once this task has work of its own, the parent may be gone. */
export async function findParent(store: Store, task: TaskRecord): Promise<TaskRecord | undefined> {
  if (!task.start_from) return undefined;
  const parent = await getTask(store, task.start_from);
  if (parent || task.checkpoint?.workspace || task.checkpoint?.conversation) return parent;
  const error = `It starts from task ${task.start_from}, which was deleted. Create it again without start_from.`;
  throw new Halt('failed', 'workspace', error);
}

interface RestoreInputs {
  store: Store;
  task: TaskRecord;
  /** Its work is used if an API of release 0.1 released the task, and so gave it no checkpoint. */
  parent?: TaskRecord;
  workspace: Workspace;
  kept: KeptWorkspaces;
  /** Whether to merge in the commits that others have added to the task's branch. */
  takeIn?: boolean;
  /** Moves the branch before submodules and LFS files are checked out. Returns a commit that it merged in. */
  adjust?: () => Promise<string | undefined>;
}

/** Makes the workspace afresh, with the task's saved work in it. */
export async function restoreWorkspace(inputs: RestoreInputs, signal: AbortSignal): Promise<void> {
  const { store, task, parent, workspace, takeIn, adjust } = inputs;
  const saved = (task.checkpoint ?? parent?.checkpoint)?.workspace;
  workspace.create();
  workspace.takenIn = saved?.taken_in;
  carryLosses(task, workspace);
  const taking = takeKept(inputs, signal);
  const theirs = await cloneInto(workspace, { ...task.repo, saved }, signal).finally(() => taking);
  const keptFiles = await taking;
  const { baseSha } = workspace;
  const head = saved?.head_sha ?? (baseSha && !isEmptyTree(baseSha) ? baseSha : undefined);
  const snapshot = saved?.snapshot_sha;
  const files = snapshot ?? head;
  if (keptFiles && files) await moveIn(keptFiles, workspace);
  if (saved) await unbundle(store, workspace, saved, signal);
  if (!workspace.remote && !snapshot) return;
  if (keptFiles && files) await dropIfAttributesDiffer(workspace.open(signal), files);
  const { converted } = await checkOut(workspace, { head, snapshot }, signal);
  if (!workspace.remote) return;

  const own = [...(task.push_tips ?? []), ...(saved?.own_tips ?? []), head, snapshot];
  const added =
    takeIn &&
    theirs &&
    (own.includes(theirs) ? await findBeneath(workspace, theirs, signal) : theirs);
  if (added) await takeInCommits(workspace, added, saved, signal);
  const merged = await adjust?.();
  const moved = Boolean(added || merged) || workspace.baseSha !== baseSha;

  // This is the host's last write into the workspace. It must come before `restoreState`, which may
  // bring back a link that the agent made to a folder of the host's.
  const checkOutLfs = await fetchExtras(
    workspace,
    { tips: [theirs, merged], mayHaveLfs: converted || moved },
    signal,
  );
  await enterFolder(workspace, task, saved !== undefined || !head);
  if (saved?.state_sha) await restoreState(workspace, workspace.open(signal), saved.state_sha);
  await checkOutLfs();
}

/** Never rejects: without kept files, the checkout writes them all. */
async function takeKept(
  { task, workspace, kept }: RestoreInputs,
  signal: AbortSignal,
): Promise<KeptFiles | undefined> {
  const { remote } = workspace;
  const files = await kept.take(task, () => workspace.hostPath('kept'));
  if (!files || !remote) return undefined;
  return deleteUntracked(files, remote, signal).then(
    () => files,
    () => undefined,
  );
}

/** The agent hears of each loss. One that a person has seen in a verdict is then forgotten. */
function carryLosses({ checkpoint }: TaskRecord, workspace: Workspace): void {
  for (const { seen, ...loss } of checkpoint?.lost ?? []) {
    workspace.news.push(`In an earlier run: ${describeUnsaved(loss)}`);
    if (!seen) workspace.lost.push(loss);
  }
}

async function unbundle(
  store: Store,
  workspace: Workspace,
  { bundle }: SavedWorkspace,
  signal: AbortSignal,
): Promise<void> {
  if (!bundle) return;
  const path = join(workspace.scratch, 'restore.bundle');
  await writeFile(path, downloadFile(store, bundle), { signal });
  await workspace.ensureGit(signal);
  await workspace.git(['bundle', 'unbundle', path], { signal });
  await rm(path);
}

/** A person's commit beneath a tip that the task pushed. The agent may since have dropped it. */
async function findBeneath(
  workspace: Workspace,
  tip: string,
  signal: AbortSignal,
): Promise<string | undefined> {
  const { theirsSha } = workspace;
  return theirsSha && (await workspace.open(signal).contains(tip, theirsSha))
    ? theirsSha
    : undefined;
}

/** A conflict is left to the agent, which is told. */
async function takeInCommits(
  workspace: Workspace,
  theirs: string,
  saved: SavedWorkspace | undefined,
  signal: AbortSignal,
): Promise<void> {
  const repo = workspace.open(signal);
  const { head_sha: head, snapshot_sha: snapshot, state_sha: state } = saved ?? {};
  const name = `origin/${workspace.branch}`;
  workspace.theirsSha = theirs;
  if (head && (await repo.contains(head, theirs))) return;
  const ours = snapshot ?? head ?? workspace.target?.sha ?? theirs;
  const fork = (await repo.tryGit(['merge-base', ours, theirs])).stdout;
  const range = `${fork || emptyTree(formatOf(theirs))}..${theirs}`;
  workspace.takenIn = [...new Set([...(workspace.takenIn ?? []), range])];
  const added = `Someone else has added commits to ${name}.`;

  const operation = state && (await readManifest(repo, state)).operation;
  if (operation) {
    workspace.news.push(
      `${added} Finish your ${operation.name}, and then merge ${name} if it is not merged yet.`,
    );
    return;
  }
  if (snapshot) {
    // Git merges only what is committed, so the uncommitted work gets a commit. A person who used
    // `debrief checkout` has built on the snapshot, which then serves as that commit.
    const work = {
      tree: `${snapshot}^{tree}`,
      parents: head ? [head] : [],
      message: 'Uncommitted work',
    };
    const commit = (await repo.contains(theirs, snapshot))
      ? snapshot
      : await createCommit(workspace, work, signal);
    await repo.git(['reset', '--quiet', commit]);
  }
  const conflicts = await mergeIn(workspace, { commit: theirs, name }, signal);
  workspace.news.push(
    conflicts.length === 0
      ? `${added} They are merged into your branch. Keep them: do not rewrite or drop them.`
      : `${added} Merging them gave a conflict in ${namePaths(conflicts)}. Resolve it, keeping both sides' work, and commit the merge.`,
  );
}

/** `mayBeMissing`: the agent removed the folder in an earlier run, or there are no files yet. */
async function enterFolder(
  workspace: Workspace,
  { repo }: TaskRecord,
  mayBeMissing: boolean,
): Promise<void> {
  if (!repo?.dir) return;
  let folder = workspace.path;
  for (const name of repo.dir.split('/')) {
    folder = resolve(folder, name);
    if (mayBeMissing && !existsSync(folder)) await mkdir(folder);
    if ((await realpath(`${folder}/`).catch(() => undefined)) === folder) continue;
    const error = `repo.dir: the repository has no folder ${repo.dir}. Retry with another repo.dir.`;
    throw new Halt('failed', 'workspace', error);
  }
}

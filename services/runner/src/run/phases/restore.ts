import { rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { downloadFile, getTask, type Store } from '@debrief/shared/store';
import type { SavedWorkspace, TaskRecord } from '@debrief/shared/task';
import type { Cloner } from '../../workspace/mirrors.ts';
import { DEBRIEF_IDENTITY, type Workspace } from '../../workspace/workspace.ts';
import { Halt } from '../halt.ts';

/** The task named by `start_from`. Once this task has work of its own, the parent may be gone. */
export async function findParent(store: Store, task: TaskRecord): Promise<TaskRecord | undefined> {
  if (!task.start_from) return undefined;
  const parent = await getTask(store, task.start_from);
  if (parent || task.checkpoint) return parent;
  const error = `It starts from task ${task.start_from}, which was deleted. Create it again without start_from.`;
  throw new Halt('failed', 'workspace', error);
}

interface RestoreInputs {
  store: Store;
  cloner: Cloner;
  task: TaskRecord;
  parent: TaskRecord | undefined;
  workspace: Workspace;
}

/** Makes the workspace afresh, with the task's saved work in it, or else its parent's. */
export async function restoreWorkspace(inputs: RestoreInputs, signal: AbortSignal): Promise<void> {
  const { store, cloner, task, parent, workspace } = inputs;
  const saved = (task.checkpoint ?? parent?.checkpoint)?.workspace;
  workspace.create();
  const { repo, fetch_url: url } = task;
  if (repo && url) {
    const request = { url, ref: saved?.base_sha ?? repo.ref, into: workspace.path };
    workspace.baseSha = await cloner(request, signal);
    await workspace.git(['config', '--', 'remote.origin.url', repo.url], { signal });
    await ensureIdentity(workspace, signal);
  }
  if (saved) await unbundle(store, workspace, saved, signal);

  const head = saved?.head_sha ?? workspace.baseSha;
  const files = saved?.snapshot_sha ?? head;
  if (files)
    await workspace.git(['checkout', '--quiet', '--force', '-B', workspace.branch, files], {
      signal,
    });
  // The snapshot commit only carried the uncommitted files, so it is taken off the branch.
  if (head && files !== head) await workspace.git(['reset', '--quiet', head], { signal });
}

/** The agent is told to commit, which git refuses to a user who has no name. */
async function ensureIdentity(workspace: Workspace, signal: AbortSignal): Promise<void> {
  const { ok } = await workspace.tryGit(
    ['-c', 'user.useConfigOnly=true', 'var', 'GIT_COMMITTER_IDENT'],
    { signal },
  );
  if (ok) return;
  await workspace.git(['config', 'user.name', DEBRIEF_IDENTITY.name], { signal });
  await workspace.git(['config', 'user.email', DEBRIEF_IDENTITY.email], { signal });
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

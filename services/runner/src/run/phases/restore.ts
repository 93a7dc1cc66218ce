import { rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { downloadFile, type Store } from '@debrief/shared/store';
import type { SavedWorkspace } from '@debrief/shared/task';
import type { RunContext } from '../context.ts';
import { DEBRIEF_IDENTITY, type Workspace } from '../../workspace/workspace.ts';

/** Makes the workspace afresh, and puts `saved` work back into it. */
export async function prepareWorkspace(
  { runner, task, workspace, git, lease }: RunContext,
  saved: SavedWorkspace | undefined,
): Promise<void> {
  const { signal } = lease;
  workspace.create();
  const { repo, fetch_url: url } = task;
  if (repo && url) {
    const request = { url, ref: saved?.base_sha ?? repo.ref, into: workspace.path };
    workspace.baseSha = await runner.mirrors.clone(git, request, signal);
    await workspace.git(['config', '--', 'remote.origin.url', repo.url], { signal });
    await ensureIdentity(workspace, signal);
  }
  if (saved) await unbundle(runner.backend.store, workspace, saved, signal);

  const head = saved?.head_sha ?? workspace.baseSha;
  const files = saved?.snapshot_sha ?? head;
  if (files)
    await workspace.git(['checkout', '--quiet', '--force', '-B', workspace.branch, files], {
      signal,
    });
  // What was uncommitted becomes so again.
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

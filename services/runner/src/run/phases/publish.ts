import { type Checkpoint, cutText, type TaskRecord } from '@debrief/shared/task';
import type { Checkpointer } from '../../checkpoint/checkpointer.ts';
import { REMOTE } from '../../workspace/git.ts';
import type { Workspace } from '../../workspace/workspace.ts';
import type { Findings } from '../findings.ts';
import { ERROR_BYTES } from '../halt.ts';

/** Pushes the checkpoint's head, if the task asks for that. A refused push is evidence. */
export async function publish(
  task: TaskRecord,
  workspace: Workspace,
  checkpointer: Checkpointer,
  checkpoint: Checkpoint | undefined,
  signal: AbortSignal,
): Promise<Findings> {
  const head = checkpoint?.workspace?.head_sha;
  if (!task.repo?.push || !checkpoint || !head) return {};
  // This throws if the lease is lost, so a replaced run never pushes. It also stores `head`: if the
  // runner dies after the push, the next run knows that commit as Debrief's own.
  await checkpointer.record(checkpoint, head);
  const error = await pushBranch(workspace, head, task.push_tips ?? [], signal);
  if (error === undefined) return { pushed: true };
  const push_error = cutText(error || 'git gave no reason.', ERROR_BYTES, '…');
  return { pushed: false, evidence: { push_error } };
}

/**
 * Pushes one commit to the task's branch, and returns git's reason if that fails. It overwrites
 * only one of `ownTips`: neither a person's commit, nor that of a run that has taken over.
 */
async function pushBranch(
  workspace: Workspace,
  commit: string,
  ownTips: string[],
  signal: AbortSignal,
): Promise<string | undefined> {
  const ref = `refs/heads/${workspace.branch}`;
  const remote = await workspace.tryGit(['ls-remote', REMOTE, ref], { signal });
  if (!remote.ok) return remote.stderr;

  const [tip = ''] = remote.stdout.split('\t', 1);
  const force = ownTips.includes(tip) ? [`--force-with-lease=${ref}:${tip}`] : [];
  const flags = ['--quiet', '--no-follow-tags', '--recurse-submodules=no', ...force];
  const pushed = await workspace.tryGit(['push', ...flags, REMOTE, `${commit}:${ref}`], { signal });
  return pushed.ok ? undefined : pushed.stderr.replace(/^To .*\n\s*/, '');
}

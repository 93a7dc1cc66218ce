import { REMOTE } from '../../workspace/git.ts';
import type { Workspace } from '../../workspace/workspace.ts';

/**
 * Pushes one commit to the task's branch, and returns git's reason if that fails. It overwrites
 * only one of `ownTips`: neither a person's commit, nor that of a run that has taken over.
 */
export async function pushBranch(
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

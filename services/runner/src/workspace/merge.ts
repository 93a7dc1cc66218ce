import { createCommit } from './commit.ts';
import type { Workspace } from './workspace.ts';

/**
 * Merges a commit into the checked-out branch, whose files must be clean. Returns the paths that
 * conflict; if there are any, the merge is left open for the agent.
 */
export async function mergeIn(
  workspace: Workspace,
  { commit, name }: { commit: string; name: string },
  signal: AbortSignal,
): Promise<string[]> {
  const repo = workspace.open(signal);
  const message = `Merge ${name} into ${workspace.branch}`;
  const flags = ['--ff', '--no-commit', '--no-verify-signatures', '--allow-unrelated-histories'];
  const { ok, stderr } = await repo.tryGit(['merge', '--quiet', ...flags, '-m', message, commit]);
  if (!ok) {
    const conflicts = await repo.lines(['diff-files', '-z', '--name-only', '--diff-filter=U']);
    if (conflicts.length === 0) throw new Error(`git merge failed: ${stderr}`);
    return [...new Set(conflicts)];
  }
  if (!(await repo.findCommit('MERGE_HEAD'))) return [];
  const parents = [await repo.git(['rev-parse', 'HEAD']), commit];
  const merge = await createCommit(
    workspace,
    { tree: await repo.git(['write-tree']), parents, message },
    signal,
  );
  await repo.git(['reset', '--quiet', merge]);
  return [];
}

import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { isEmptyTree } from './git.ts';
import type { Workspace } from './workspace.ts';

/**
 * What the work is measured from. When the agent rebases on the target or merges it, that is the
 * target's newest commit in `head`, so that the diff does not show colleagues' work.
 *
 * The mirror says which commits are the target's. An agent could move its own `origin/main`, and so
 * hide a change from the diff.
 */
export async function findBase(
  workspace: Workspace,
  base: string,
  head: string | undefined,
  signal: AbortSignal,
): Promise<string> {
  const { remote, target } = workspace;
  if (!remote || !target || !head || head === base) return base;
  const repo = workspace.open(signal);

  const tips = target.sha ? [target.sha] : [];
  if (existsSync(join(repo.gitFolder, 'FETCH_HEAD'))) {
    // The agent has fetched, and so may have more of the target than the mirror does.
    const latest = await remote.fetch(signal).catch(() => undefined);
    const sha = latest?.branches.get(target.name);
    if (sha) tips.push(sha);
  }
  if (tips.some((tip) => tip !== base)) {
    const theirs = new Set(await remote.mirror(signal).lines(['rev-list', ...tips, `^${base}`]));
    const ours = await repo.lines(['rev-list', '--topo-order', head, `^${base}`]);
    const newest = ours.find((commit) => theirs.has(commit));
    if (newest) return newest;
  }
  if (isEmptyTree(base)) return base;

  // If the agent has undone a merge of the target, the base goes back too.
  const { ok, stdout: common } = await repo.tryGit(['merge-base', base, head]);
  const movedBack = ok && common !== base && (await remote.mirror(signal).contains(base, common));
  return movedBack ? common : base;
}

// Finds the work that the agent left on a detached HEAD, in another worktree or in a stash, so that
// the checkpoint keeps it. What it threw away, as with `branch -D` or `reset`, is not work.
import { join } from 'node:path';
import { firstLine } from '@debrief/shared/task';
import { messageOf } from '@debrief/shared/util';
import { type Move, readReflog } from './reflog.ts';
import type { Repository } from './repository.ts';
import { writeTree } from './tree.ts';
import { commitSnapshot, FIXED_DATE, readHead, type Work } from './work.ts';
import type { Workspace } from './workspace.ts';
import { listWorktrees } from './worktrees.ts';

/** The branches that `rescueStrays` makes. */
export const RESCUED = /^refs\/heads\/((?:detached|worktree)-[0-9a-f]{7})$/;

/** Reflog entries that move HEAD without making a commit. Debrief's `update-ref` leaves an empty one. */
const ONLY_MOVES = /^(?:checkout:|reset:|clone:|$)/;

/** Reflog entries of a branch that was fetched, as by `git fetch origin pull/1/head:pr`. */
const FETCHES = /^(?:fetch .*\borigin |branch: Created from FETCH_HEAD)/;

/** Names a branch for work left on a detached HEAD or in another worktree, so the checkpoint keeps it. */
export async function rescueStrays(workspace: Workspace, work: Work): Promise<Work> {
  const { repo, head } = work;
  const [branches, lost] = [{ ...work.branches }, [...work.lost]];
  async function rescue(kind: string, commit: string): Promise<void> {
    if (Object.values(branches).includes(commit)) return;
    if (head && (await repo.contains(head, commit))) return;
    branches[`refs/heads/${kind}-${commit.slice(0, 7)}`] = commit;
  }

  for (const commit of leftDetached(await readReflog(repo))) await rescue('detached', commit);
  for (const folder of await listWorktrees(repo)) {
    try {
      const other = await repo.nested(folder);
      const files = await writeTree(workspace, other);
      lost.push(...files.lost.map((item) => ({ ...item, path: join(folder, item.path) })));
      const tip = await readHead(other);
      const uncommitted = { repo, head: tip?.commit, tree: files.tree };
      await rescue(
        'worktree',
        files.tree === tip?.tree ? tip.commit : await commitSnapshot(uncommitted, FIXED_DATE),
      );
    } catch (error) {
      const detail = `is a worktree that could not be saved: ${firstLine(messageOf(error))}`;
      lost.push({ path: folder, detail });
    }
  }
  return { ...work, branches, lost };
}

/** The commits that were made on a detached HEAD and then left. One that was only looked at is no work. */
function leftDetached(moves: Move[]): string[] {
  const made = new Set<string>();
  const left: string[] = [];
  for (const { from, to, action } of moves) {
    // Git names the commit, and not a branch, only if HEAD was detached.
    if (action.startsWith(`checkout: moving from ${from} `) && from !== to && made.has(from))
      left.push(from);
    if (!ONLY_MOVES.test(action)) made.add(to);
  }
  return left;
}

/** The commits that branches were fetched to in this run. They are not the agent's work. */
export async function findFetched({ repo, branches }: Work): Promise<string[]> {
  const moves = await Promise.all(Object.keys(branches).map((name) => readReflog(repo, name)));
  return moves.flat().flatMap(({ to, action }) => (FETCHES.test(action) ? [to] : []));
}

/** For `rev-list --not`: the remote's branches, except the task's own, which a push may overwrite. */
export function published({ branch }: Workspace): string[] {
  return [`--exclude=origin/${branch}`, '--remotes'];
}

/** Oldest first. */
export function listStashes(repo: Repository): Promise<string[]> {
  return repo.lines(['rev-list', '--walk-reflogs', 'refs/stash']).then((all) => all.toReversed());
}

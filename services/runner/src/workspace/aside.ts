// Work that the agent left beside the task's branch: on another branch or a detached HEAD, in
// another worktree, or in a stash. What it threw away, as with `branch -D` or `reset`, is not work.
import { join } from 'node:path';
import { firstLine, type Unsaved } from '@debrief/shared/task';
import { messageOf } from '@debrief/shared/util';
import { emptyTree, formatOf, split } from './git.ts';
import { type Move, readReflog } from './reflog.ts';
import type { Repository } from './repository.ts';
import { writeTree } from './tree.ts';
import { commitSnapshot, FIXED_DATE, readHead, type Snapshot, type Work } from './work.ts';
import type { Workspace } from './workspace.ts';
import { listWorktrees } from './worktrees.ts';

export const STASHED = 'was stashed, and a stash is not saved.';

/** The branches that `rescueStrays` makes. */
export const RESCUED = /^refs\/heads\/((?:detached|worktree)-[0-9a-f]{7})$/;

/** Reflog entries that move HEAD without making a commit. Debrief's `update-ref` leaves an empty one. */
const ONLY_MOVES = /^(?:checkout:|reset:|clone:|$)/;

/** Reflog entries of a branch that was fetched, as by `git fetch origin pull/1/head:pr`. */
const FETCHES = /^(?:fetch .*\borigin |branch: Created from FETCH_HEAD)/;

const PATCH = ['--patch', '-U0', '--full-index', '--no-renames', '--no-textconv', '--no-color'];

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

/** What the agent's other branches hold and the task's does not, but for the tips in `judged`. */
export async function findLeftOnBranches(
  workspace: Workspace,
  work: Snapshot,
  judged: string[],
): Promise<Unsaved[]> {
  const { repo, head, tree } = work;
  const found: Unsaved[] = [];
  for (const [name, tip] of Object.entries(work.branches)) {
    if (judged.includes(tip)) continue;
    const others = [
      ...published(workspace),
      ...[head, work.base].filter((sha) => sha !== undefined),
    ];
    const own = await repo.lines([
      'rev-list',
      '--topo-order',
      '--boundary',
      tip,
      '--not',
      ...others,
    ]);
    if (own.length === 0) continue;
    const fork = own.find((line) => line.startsWith('-'))?.slice(1) ?? emptyTree(formatOf(tree));
    const detail = `has changes on the branch ${name.replace('refs/heads/', '')} that the task's branch lacks.`;
    for (const path of await findMissing(work, workspace.branch, [fork, tip]))
      found.push({ path, detail });
  }
  return found;
}

/** What was applied and not dropped, as after a conflict, is not lost. Nor is what `setup` made. */
export async function findStashed(workspace: Workspace, work: Work): Promise<Unsaved[]> {
  const { repo, tree } = work;
  const setup = workspace.setupChanges.get(repo.path);
  const paths: string[] = [];
  async function add(before: string, stashed: string): Promise<void> {
    const missing = await findMissing(work, workspace.branch, [before, stashed]);
    const edited = setup && (await differ(repo, setup.treeAfter, stashed));
    paths.push(...missing.filter((path) => !setup?.paths.has(path) || edited?.has(path)));
  }

  for (const stash of await repo.lines(['rev-list', '--walk-reflogs', 'refs/stash'])) {
    await add(`${stash}^1`, stash);
    const untracked = await repo.findCommit(`${stash}^3`);
    if (untracked) await add(emptyTree(formatOf(tree)), untracked);
  }
  return [...new Set(paths)].map((path) => ({ path, detail: STASHED }));
}

/**
 * The paths whose change from `before` to `after` is missing from the work. A change is not missing
 * if the work changes that path too, and one of these holds:
 * - Each changed line was on the task's branch at some time, as after a squash or with a backup.
 * - The changed file was one side of the last conflict, however that was resolved.
 */
async function findMissing(
  work: Work,
  branch: string,
  [before, after]: [string, string],
): Promise<string[]> {
  const { repo, tree } = work;
  const unlike = await differ(repo, after, tree);
  const candidates = [...(await differ(repo, before, after))].filter((path) => unlike.has(path));
  if (candidates.length === 0) return [];

  const changed = await differ(repo, before, tree);
  const formerTips = await repo.tryGit(['rev-list', '--walk-reflogs', `refs/heads/${branch}`]);
  const history = [await commitSnapshot(work), ...split(formerTips.stdout), `^${before}`];
  const log = ['log', '--format=', '--full-history', '--diff-merges=first-parent', '--root'];
  const sides = await repo.git(['ls-files', '--unmerged', '--resolve-undo']);
  const hasArrived = async (path: string): Promise<boolean> => {
    const changesIn = async (command: string[]): Promise<string> =>
      repo.git(['--literal-pathspecs', ...command, ...PATCH, '--', path]);
    const patch = await changesIn(['diff-tree', before, after]);
    const [, blob] = /^index \w+\.\.(\w+)/m.exec(patch) ?? [];
    if (blob && sides.includes(blob)) return true;
    const wanted = linesOf(patch);
    const made = new Set(linesOf(await changesIn([...log, ...history])));
    return wanted.length > 0 && wanted.every((line) => made.has(line));
  };

  const missing: string[] = [];
  for (const path of candidates) {
    if (!changed.has(path) || !(await hasArrived(path))) missing.push(path);
  }
  return missing;
}

async function differ(repo: Repository, from: string, to: string): Promise<Set<string>> {
  return new Set(await repo.lines(['diff-tree', '-r', '-z', '--name-only', from, to]));
}

/** The lines that a patch adds and removes. For a binary file, the id of its new content. */
function linesOf(patch: string): string[] {
  return patch.match(/^[+-](?!\+\+ |-- ).*|(?<=\.\.)\w+(?=(?: \d+)?\nBinary files )/gm) ?? [];
}

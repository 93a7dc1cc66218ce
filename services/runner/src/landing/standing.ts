// How a task's work stands with its target. Nothing here needs a work tree, or changes a ref.
import type { Standing } from '@debrief/shared/task';
import type { Repository } from '../workspace/repository.ts';
import { mergeTrees } from './merge-trees.ts';

const PATHS_KEPT = 200;
/** How many of the target's commits are tried as the squash of the work. Each costs a trial merge. */
const SQUASHES_TRIED = 50;

export interface Sides {
  /** The commit, or the empty tree, that the work began from. */
  base: string;
  work: string;
  target: string;
}

/** With `ready` comes the tree that merging gives. */
export type TrialMerge = Exclude<Standing, { state: 'ready' }> | { state: 'ready'; tree: string };

export async function tryMerge(repo: Repository, sides: Sides): Promise<TrialMerge> {
  const { tree, conflicts } = await mergeTrees(repo, sides.target, sides.work);
  const adds = tree !== (await repo.git(['rev-parse', `${sides.target}^{tree}`]));
  if (tree && adds) return { state: 'ready', tree };

  // Work that was squashed in conflicts too, once someone has edited the same lines again.
  const sha = (await findMerge(repo, sides)) ?? (await findSquash(repo, sides));
  if (!sha && conflicts) return { state: 'conflicts', paths: conflicts.slice(0, PATHS_KEPT) };
  return { state: 'merged', sha: sha ?? sides.target };
}

/** A person may have added to the task's branch, say to resolve a conflict, and then merged that. */
export async function findStanding(
  repo: Repository,
  sides: Sides,
  branchTip: string | undefined,
): Promise<Standing> {
  const own = await tryMerge(repo, sides);
  if (own.state === 'merged' || !branchTip || branchTip === sides.work) return own;
  if (!(await repo.contains(branchTip, sides.work))) return own;
  const whole = await tryMerge(repo, { ...sides, work: branchTip });
  // Commits that undo the work add nothing to the target either. It then still merges cleanly.
  return whole.state === 'merged' && own.state === 'ready' ? own : whole;
}

/** Debrief's own merge of exactly this work, even if it has been reverted since. */
export async function findByTrailer(
  repo: Repository,
  { base, target }: Sides,
  trailer: string,
): Promise<string | undefined> {
  if (base === target) return undefined;
  const search = ['--first-parent', '--fixed-strings', `--grep=${trailer}`];
  return (await repo.lines(['rev-list', ...search, target, `^${base}`])).at(-1);
}

/** The first of the target's own commits that has the work among its ancestors. */
async function findMerge(repo: Repository, { work, target }: Sides): Promise<string | undefined> {
  if (!(await repo.contains(target, work))) return undefined;
  const own = await repo.lines(['rev-list', '--first-parent', '--parents', target, `^${work}`]);
  const after = new Set(await repo.lines(['rev-list', '--ancestry-path', target, `^${work}`]));
  const [first = work, parent] =
    own.map((line) => line.split(' ')).findLast(([sha = '']) => after.has(sha)) ?? [];
  // After a fast-forward, the work is itself one of them.
  return parent === work ? work : first;
}

/** The first of the target's own commits to which the work adds nothing. */
async function findSquash(
  repo: Repository,
  { base, work, target }: Sides,
): Promise<string | undefined> {
  const paths = await repo.lines(['diff-tree', '-r', '-z', '--name-only', base, work]);
  const touching = ['rev-list', '--first-parent', '--format=%H %T'];
  const range = [target, `^${base}`, '--', ...paths.slice(0, PATHS_KEPT)];
  const printed = await repo.lines(['--literal-pathspecs', ...touching, ...range]);
  // Before 2.33, git cannot leave out the heading that it gives each commit.
  const commits = printed.filter((line) => !line.startsWith('commit '));
  for (const line of commits.slice(0, SQUASHES_TRIED).toReversed()) {
    const [commit = '', own] = line.split(' ');
    const { tree } = await mergeTrees(repo, commit, work);
    if (tree && tree === own) return commit;
  }
  return undefined;
}

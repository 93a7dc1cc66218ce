// Which of the changes on the agent's other branches, and in its stashes, the task's branch lacks.
import type { Unsaved } from '@debrief/shared/task';
import { published } from './aside.ts';
import { emptyTree, formatOf, split } from './git.ts';
import type { Repository } from './repository.ts';
import { commitSnapshot, type Snapshot, type Work } from './work.ts';
import type { Workspace } from './workspace.ts';

export const STASHED = "has stashed changes that the task's branch lacks.";

const PATCH = ['--patch', '-U0', '--full-index', '--no-renames', '--no-textconv', '--no-color'];

/** A commit or tree, and what the agent made of it. */
type Change = [before: string, after: string];

/** Passes over the tips in `judged`. */
export async function findLeftOnBranches(
  workspace: Workspace,
  work: Snapshot,
  judged: string[],
): Promise<Unsaved[]> {
  const { repo, base, head, tree } = work;
  const known = [...published(workspace), ...[head, base].filter((sha) => sha !== undefined)];
  const found: Unsaved[] = [];
  for (const [ref, tip] of Object.entries(work.branches)) {
    if (judged.includes(tip)) continue;
    const own = await repo.lines([
      'rev-list',
      '--topo-order',
      '--boundary',
      tip,
      '--not',
      ...known,
    ]);
    if (own.length === 0) continue;
    const fork = own.find((line) => line.startsWith('-'))?.slice(1) ?? emptyTree(formatOf(tree));
    const detail = `has changes on the branch ${ref.replace('refs/heads/', '')} that the task's branch lacks.`;
    for (const path of await findMissing(work, workspace.branch, [fork, tip]))
      found.push({ path, detail });
  }
  return found;
}

/** What was applied and not dropped, as after a conflict, is not left behind. Nor is what `setup` made. */
export async function findStashed(
  workspace: Workspace,
  work: Snapshot,
  judged: string[] = [],
): Promise<Unsaved[]> {
  const { repo, tree, stashes } = work;
  const setup = workspace.setupChanges.get(repo.path);
  const found = new Set<string>();
  async function add(change: Change): Promise<void> {
    const missing = await findMissing(work, workspace.branch, change);
    const edited = setup && (await differ(repo, setup.treeAfter, change[1]));
    for (const path of missing) if (!setup?.paths.has(path) || edited?.has(path)) found.add(path);
  }

  for (const stash of stashes.filter((commit) => !judged.includes(commit))) {
    await add([`${stash}^1`, stash]);
    const untracked = await repo.findCommit(`${stash}^3`);
    if (untracked) await add([emptyTree(formatOf(tree)), untracked]);
  }
  return [...found].map((path) => ({ path, detail: STASHED }));
}

/**
 * The paths whose change is missing from the work. A change is not missing if the work changes that
 * path too, and one of these holds:
 * - Each changed line was on the task's branch at some time, as after a squash or with a backup.
 * - The changed file was one side of the last conflict, however that was resolved.
 */
async function findMissing(work: Work, branch: string, [before, after]: Change): Promise<string[]> {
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
    const patch = await patchOf(repo, ['diff-tree', before, after], path);
    const [, blob] = /^index \w+\.\.(\w+)/m.exec(patch) ?? [];
    if (blob && sides.includes(blob)) return true;
    const wanted = linesOf(patch);
    const made = new Set(linesOf(await patchOf(repo, [...log, ...history], path)));
    return wanted.length > 0 && wanted.every((line) => made.has(line));
  };

  const missing: string[] = [];
  for (const path of candidates) {
    if (!changed.has(path) || !(await hasArrived(path))) missing.push(path);
  }
  return missing;
}

function patchOf(repo: Repository, command: string[], path: string): Promise<string> {
  return repo.git(['--literal-pathspecs', ...command, ...PATCH, '--', path]);
}

async function differ(repo: Repository, from: string, to: string): Promise<Set<string>> {
  return new Set(await repo.lines(['diff-tree', '-r', '-z', '--name-only', from, to]));
}

/** The lines that a patch adds and removes. For a binary file, the id of its new content. */
function linesOf(patch: string): string[] {
  return patch.match(/^[+-](?!\+\+ |-- ).*|(?<=\.\.)\w+(?=(?: \d+)?\nBinary files )/gm) ?? [];
}

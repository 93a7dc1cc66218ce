// Which of the changes on the agent's other branches, and in its stashes, the task's branch lacks.
import type { Unsaved } from '@debrief/shared/task';
import { published, UNTRACKED } from './aside.ts';
import { emptyTree, formatOf, split } from './git.ts';
import type { Repository } from './repository.ts';
import { commitSnapshot, type Snapshot, type Work } from './work.ts';
import type { Workspace } from './workspace.ts';

export const STASHED = "has stashed changes that the task's branch lacks.";

const PATCH = ['--patch', '-U0', '--full-index', '--no-renames', '--no-textconv', '--no-color'];

/** A commit or tree, and what the agent made of it. */
type Change = [before: string, after: string];

/** Passes over the tips in `judged`. What is plainly no forgotten work gets only a note. */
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
    const paths = await findMissing(work, workspace.branch, [fork, tip]);
    if (paths.length === 0) continue;

    const name = ref.replace('refs/heads/', '');
    const commits = own.filter((line) => !line.startsWith('-'));
    // With nothing on the task's branch, those files may be all of the work.
    if (name.startsWith(`${UNTRACKED}-`) && commits.length === 1 && head !== base) {
      workspace.note(`Untracked files in another worktree were left out. See the branch ${name}.`);
    } else if (await wasRedone(workspace, work, [fork, tip], paths)) {
      workspace.note(`The branch ${name} was left out, as another attempt at the same lines.`);
    } else {
      const detail = `has changes on the branch ${name} that the task's branch lacks.`;
      found.push(...paths.map((path) => ({ path, detail })));
    }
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
    const paths = missing.filter((path) => !setup?.paths.has(path) || edited?.has(path));
    if (paths.length === 0) return;
    if (await wasRedone(workspace, work, change, paths))
      workspace.note('A stash was left out, as another attempt at the same lines.');
    else for (const path of paths) found.add(path);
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

/**
 * Whether the work replaces every line that the change replaces, in each of these files. Only one of
 * the two can stand, and the agent ended on the task's branch. Mere additions could both be wanted.
 */
async function wasRedone(
  { theirsSha }: Workspace,
  { repo, base, head, tree }: Snapshot,
  [before, after]: Change,
  paths: string[],
): Promise<boolean> {
  if (!head || !(await repo.contains(head, before))) return false;
  // If the work has taken in other people's commits since, they may be what replaced those lines.
  for (const others of [base, theirsSha]) {
    if (others && !(await repo.contains(before, others))) return false;
  }
  for (const path of paths) {
    const tried = placesIn(await patchOf(repo, ['diff-tree', before, after], path));
    const taken = placesIn(await patchOf(repo, ['diff-tree', before, tree], path));
    const isTaken = (place: Place): boolean =>
      place.count > 0 &&
      taken.some(
        ({ from, count }) => from <= place.from && place.from + place.count <= from + count,
      );
    if (tried.length === 0 || !tried.every(isTaken)) return false;
  }
  return true;
}

/** The lines of the old file that one hunk replaces. An addition replaces none. */
interface Place {
  from: number;
  count: number;
}

function placesIn(patch: string): Place[] {
  return [...patch.matchAll(/^@@ -(\d+)(?:,(\d+))?/gm)].map(([, from, count = 1]) => ({
    from: Number(from),
    count: Number(count),
  }));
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

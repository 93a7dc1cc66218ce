// Finds the conflict markers that a task's work has left in its files.
import type { Repository } from './repository.ts';
import { commitSnapshot, type Snapshot } from './snapshot.ts';

/** The `conflict-marker-size` attribute makes them longer. */
const [OPENS, CLOSES] = ['^<{7,} ', '^>{7,} '];

/** Unlike `-G`, `-S` also searches a file that is marked `-diff`, as lock files often are. */
const CHANGES_MARKERS = ['-z', '--name-only', '--no-textconv', '--pickaxe-regex', `-S${OPENS}`];

/** The markers and the other side's lines can make up most of a short file. */
const RENAMES = ['--find-renames=20%', '--diff-filter=R'];

/**
 * The files to which the work added markers that are still there. Git writes markers only into a
 * file that exists, so one that had them from the start, such as a test of a merge tool, has no conflict.
 */
export async function findMarkers(snapshot: Snapshot): Promise<string[]> {
  const { repo, base, head, tree, uncommitted, operation } = snapshot;
  if (!base || (!uncommitted && (head ?? base) === base)) return [];
  const sinceBase = (flags: string[]): Promise<string[]> =>
    repo.lines(['diff-tree', '-r', ...CHANGES_MARKERS, ...flags, base, tree]);
  const touched = await sinceBase(['--no-renames']);
  if (touched.length === 0) return [];

  const tip = uncommitted ? await commitSnapshot(snapshot) : (head ?? base);
  const edits = ['log', '--format=', '--diff-merges=separate', '--no-renames', '--diff-filter=M'];
  const existed = new Set([
    ...(await repo.lines([...edits, ...CHANGES_MARKERS, tip, `^${base}`])),
    ...(await sinceBase(RENAMES)),
    ...(operation?.unmerged ?? []),
  ]);
  const suspects = touched.filter((path) => existed.has(path));
  const before = await countMarkers(repo, base, suspects);
  const after = await countMarkers(repo, tree, suspects);
  return suspects.filter((path) => (after.get(path) ?? 0) > (before.get(path) ?? 0));
}

async function countMarkers(
  repo: Repository,
  tree: string,
  paths: string[],
): Promise<Map<string, number>> {
  if (paths.length === 0) return new Map();
  const count = ['grep', '--no-color', '-z', '--count', '--all-match', '--extended-regexp'];
  const search = [...count, '-e', OPENS, '-e', CLOSES, tree, '--', ...paths];
  const { stdout } = await repo.tryGit(['--literal-pathspecs', ...search]);
  const found = [...stdout.matchAll(/\w+:([^\0]+)\0(\d+)/g)];
  return new Map(found.map(([, path = '', lines]) => [path, Number(lines)]));
}

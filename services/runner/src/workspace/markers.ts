// Finds the conflict markers that a task's work has left in its files.
import { split } from './git.ts';
import { readReflog } from './reflog.ts';
import type { Repository } from './repository.ts';
import type { Snapshot } from './work.ts';

/** A conflict's first or last marker. The `conflict-marker-size` attribute makes them longer. */
const ENDS = '^(<{7,} |>{7,} |(<{7}|>{7})\r?$)';
/** These also underline headings and draw tables, so they count only where git stopped at a conflict. */
const DIVIDERS = '^(={7}\r?$|\\|{7} )';
const HAS_HEADINGS = /\.(?:mdx?|markdown|rst|adoc)$/i;

/** Where markers may have been written on purpose. */
const EXAMPLES =
  /(?:^|\/)(?:docs?|tests?|specs?|__tests__|fixtures|testdata)\/|[._-](?:test|spec)\.\w+$/i;
const FENCE = '^(```|~~~)';

/** Unlike `-G`, `-S` also searches a file that is marked `-diff`, as lock files often are. */
const CHANGES_MARKERS = [
  '--no-textconv',
  '--no-renames',
  '--pickaxe-regex',
  `-S${ENDS}|${DIVIDERS}`,
];

/** A low threshold: a conflict can change most lines of a short file that was also renamed. */
const RENAMES = ['--find-renames=20%', '--diff-filter=R'];

/** How the reflog names a commit that was made after git had stopped. */
const CONCLUDES = /^(?:commit \((?:merge|cherry-pick)\)|[^:]* \(continue\)):/;

/** Reflog entries that leave the index's record of a conflict in place. Debrief's `update-ref` leaves an empty one. */
const ONLY_COMMITS = /^(?:commit(?: \(amend\))?:|$)/;

/**
 * The files to which the work added markers that are still there. Unless it was in a conflict, a
 * file is passed over if it always had them, since git writes markers only into a file that exists,
 * or if they are an example. `known` had markers at an earlier run's last checkpoint.
 */
export async function findMarkers(snapshot: Snapshot, known: string[]): Promise<string[]> {
  const { repo, base, head, tree, uncommitted } = snapshot;
  if (!base || (!uncommitted && (head ?? base) === base)) return [];
  const sinceBase = (flags: string[]): Promise<string[]> =>
    repo.lines(['diff-tree', '-r', '-z', ...flags, base, tree]);
  const touched = await sinceBase(['--name-only', '--diff-filter=d', ...CHANGES_MARKERS]);
  if (touched.length === 0) return [];

  const renames = await sinceBase(['--name-status', ...RENAMES]);
  const oldName = (path: string): string =>
    renames[renames.findIndex((name, at) => at % 3 === 2 && name === path) - 1] ?? path;
  const gained = async (pattern: string, paths: string[]): Promise<string[]> => {
    const before = await count(repo, pattern, base, paths.map(oldName));
    const after = await count(repo, pattern, tree, paths);
    return paths.filter((path) => (after.get(path) ?? 0) > (before.get(oldName(path)) ?? 0));
  };

  const clashed = new Set([...known, ...(await findClashed(snapshot))]);
  const found = await gained(
    DIVIDERS,
    touched.filter((path) => clashed.has(path) && !HAS_HEADINGS.test(path)),
  );
  for (const path of await gained(ENDS, touched)) {
    const isConflict =
      clashed.has(path) ||
      ((await wasOnceClean(snapshot, base, [path, oldName(path)])) &&
        !(await isExample(snapshot, path)));
    if (isConflict) found.push(path);
  }
  return touched.filter((path) => found.includes(path));
}

/** The paths that are in a conflict, were marked as resolved, or were changed in concluding one. */
async function findClashed({ repo, operation }: Snapshot): Promise<string[]> {
  const commits = (await readReflog(repo)).filter(({ action }) => CONCLUDES.test(action));
  const resolved = await repo.lines(['ls-files', '-z', '--resolve-undo']);
  const paths = [
    ...(operation?.unmerged ?? []),
    ...resolved.map((line) => line.replace(/.*?\t/, '')),
  ];
  for (const { to } of commits) {
    const changed = ['diff-tree', '-r', '-c', '-z', '--name-only', '--no-commit-id', to];
    paths.push(...split((await repo.tryGit(changed)).stdout, '\0'));
  }
  return paths;
}

/** Whether any version of the file had no markers. The reflog still has those that were squashed away. */
async function wasOnceClean({ repo }: Snapshot, base: string, names: string[]): Promise<boolean> {
  const list = ['rev-list', '--full-history', '--reflog', '--branches', `^${base}`];
  const versions = await repo.tryGit(['--literal-pathspecs', ...list, '--', ...names]);
  const trees = [base, ...split(versions.stdout)];
  return (await grep(repo, ['--files-without-match', '-e', ENDS, ...trees], names)) !== '';
}

/** Markers in a manual, a test or a Markdown code block, which no merge of this run can have written. */
async function isExample({ repo, tree }: Snapshot, path: string): Promise<boolean> {
  if (!EXAMPLES.test(path) && !(await areFenced(repo, tree, path))) return false;
  // The first checkout is Debrief's. After a reset, say, git no longer knows what had conflicted.
  const moves = await readReflog(repo);
  const start = moves.find(({ action }) => action.startsWith('checkout:'));
  if (!start) return false;
  if (moves.slice(moves.indexOf(start) + 1).every(({ action }) => ONLY_COMMITS.test(action)))
    return true;
  const markersIn = async (version: string): Promise<number> =>
    (await count(repo, ENDS, version, [path])).get(path) ?? 0;
  return (await markersIn(tree)) <= (await markersIn(start.to));
}

async function areFenced(repo: Repository, tree: string, path: string): Promise<boolean> {
  if (!HAS_HEADINGS.test(path)) return false;
  const flags = ['-h', '--no-line-number', '--no-column'];
  let inside = false;
  for (const line of split(await grep(repo, [...flags, '-e', ENDS, '-e', FENCE, tree], [path]))) {
    if (new RegExp(FENCE).test(line)) inside = !inside;
    else if (!inside) return false;
  }
  return true;
}

async function count(
  repo: Repository,
  pattern: string,
  tree: string,
  paths: string[],
): Promise<Map<string, number>> {
  if (paths.length === 0) return new Map();
  const counts = await grep(repo, ['--count', '-e', pattern, tree], paths);
  const found = [...counts.matchAll(/\w+:([^\0]+)\0(\d+)/g)];
  return new Map(found.map(([, path = '', lines]) => [path, Number(lines)]));
}

async function grep(repo: Repository, args: string[], paths: string[]): Promise<string> {
  const command = ['--literal-pathspecs', 'grep', '--no-color', '-z', '--extended-regexp'];
  return (await repo.tryGit([...command, ...args, '--', ...paths])).stdout;
}

// Looks through the files that a task's work adds to history: for Git LFS content, which lies
// outside git's objects, and for files that the agent committed although they are too large to keep.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Unsaved } from '@debrief/shared/task';
import { asLines, emptyTree, formatOf } from './git.ts';
import { lfsPath, readPointers } from './lfs.ts';
import type { Repository } from './repository.ts';
import { findTooLarge } from './size.ts';
import { commitsAside, type Work } from './work.ts';
import type { Workspace } from './workspace.ts';

interface NewFile {
  id: string;
  path: string;
  /** For a Git LFS file, the size of its content. */
  size: number;
  lfs?: string;
}

const NO_CONTENT = 'is a Git LFS file whose content is missing, so it was not saved.';

/** Fills in `lfs`, and takes out what is too large. `known` are commits that need no saving. */
export async function listNewFiles<Found extends Work>(
  workspace: Workspace,
  work: Found,
  known: string[],
): Promise<Found> {
  const { repo, head, tree, uncommitted } = work;
  const aside = commitsAside(work);
  const tips = [
    ...(head && !known.includes(head) ? [head] : []),
    ...(uncommitted ? [tree] : []),
    ...aside,
  ];
  if (tips.length === 0) return work;

  const files = await findFiles(repo, tips, known);
  const isHere = ({ lfs }: NewFile): boolean =>
    existsSync(join(repo.gitFolder, lfsPath(lfs ?? '')));
  const isMissing = (file: NewFile): boolean => file.lfs !== undefined && !isHere(file);
  const lfsOf = (some: NewFile[]): string[] => [
    ...new Set(some.flatMap((file) => (file.lfs && isHere(file) ? [file.lfs] : []))),
  ];
  if (tooLarge(files).length === 0 && !files.some(isMissing)) return { ...work, lfs: lfsOf(files) };

  // What the repository already has, such as a person's commit on the branch, is not ours to drop.
  const published = [...known, '--remotes'];
  const own = await findFiles(repo, tips, published);
  const large = tooLarge(own);
  if (large.length === 0) {
    const missing = own.filter(isMissing).map(({ path }) => ({ path, detail: NO_CONTENT }));
    return { ...work, lfs: lfsOf(own), lost: [...work.lost, ...missing] };
  }
  const smaller = await withoutPaths(workspace, work, large, published);
  if (smaller.head === head && smaller.tree === tree && aside.length === 0)
    throw new Error(`${large[0]?.path} is too large, and could not be left out.`);
  // Git lists a blob under one path only, so a copy of the large file may remain. Look again.
  return listNewFiles(workspace, smaller, known);
}

/** Every version of a file that `tips` hold and `known` do not. */
async function findFiles(repo: Repository, tips: string[], known: string[]): Promise<NewFile[]> {
  // Without --objects-edge-aggressive, a tip that is a tree would list all of the known files too.
  const args = ['rev-list', '--objects-edge-aggressive', ...tips, '--not', ...known];
  const objects = (await repo.lines(args)).filter((line) => /^\w+ ./.test(line));
  if (objects.length === 0) return [];
  const format = '--batch-check=%(objecttype) %(objectname) %(objectsize) %(rest)';
  const files = (await repo.lines(['cat-file', format], { input: asLines(objects) })).flatMap(
    (line) => {
      const [, id, size, path = ''] = /^blob (\w+) (\d+) (.*)/s.exec(line) ?? [];
      return id ? [{ id, path, size: Number(size) }] : [];
    },
  );
  const pointers = await readPointers(repo, files);
  return files.map((file) => ({ ...file, ...pointers.get(file.id) }));
}

/** Versions of one file pack to little more than the largest, so only that one counts. */
function tooLarge(files: NewFile[]): Unsaved[] {
  const sizes = new Map<string, number>();
  for (const { path, size } of files) sizes.set(path, Math.max(size, sizes.get(path) ?? 0));
  return findTooLarge(sizes);
}

/** The same commits, with their authors and messages, as if nobody had touched these paths. */
async function withoutPaths<Found extends Work>(
  { index }: Workspace,
  work: Found,
  large: Unsaved[],
  published: string[],
): Promise<Found> {
  const { repo, head } = work;
  const paths = large.map(({ path }) => path);
  const strip = async (tree: string, like = emptyTree(formatOf(tree))): Promise<string> => {
    await repo.git(['read-tree', tree], index);
    await repo.git(['--literal-pathspecs', 'reset', '--quiet', like, '--', ...paths], index);
    return repo.git(['write-tree'], index);
  };

  const copies = new Map<string, string>();
  const copyOf = (commit: string): string => copies.get(commit) ?? commit;
  const range = ['rev-list', '--reverse', '--topo-order', '--parents', head ?? work.tree, '--not'];
  for (const line of await repo.lines([...range, ...published])) {
    const [commit = '', ...parents] = line.split(' ');
    const text = await repo.git(['cat-file', 'commit', commit]);
    const tree = await strip(commit, parents.map(copyOf)[0]);
    const links = asLines([`tree ${tree}`, ...parents.map((parent) => `parent ${copyOf(parent)}`)]);
    if (text.startsWith(links)) continue;
    const rest = text.slice(text.indexOf('\nauthor ') + 1).replace(/^gpgsig.*\n(?: .*\n)*/m, '');
    const input = `${links}${rest}\n`;
    copies.set(commit, await repo.git(['hash-object', '-t', 'commit', '-w', '--stdin'], { input }));
  }

  const newHead = head && copyOf(head);
  const tree = await strip(work.tree, newHead);
  const headTree = newHead && (await repo.git(['rev-parse', `${newHead}^{tree}`]));
  const dropsMore = work.operation !== undefined || commitsAside(work).length > 0;
  const detail =
    'had other branches, stashes or an unfinished merge, which were left out with the large files.';
  return {
    ...work,
    head: newHead,
    tree,
    uncommitted: tree !== headTree,
    operation: undefined,
    branches: {},
    stashes: [],
    lost: [...work.lost, ...large, ...(dropsMore ? [{ path: '.', detail }] : [])],
  };
}

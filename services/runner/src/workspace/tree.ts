// Records a repository's files as a git tree, without disturbing an agent that is at work in it.
import { existsSync, readdirSync } from 'node:fs';
import { lstat } from 'node:fs/promises';
import { join, relative } from 'node:path';
import type { Unsaved } from '@debrief/shared/task';
import { hasCode } from '@debrief/shared/util';
import { split } from './git.ts';
import type { Repository } from './repository.ts';
import { type SetupChanges, undoSetup } from './setup-changes.ts';
import { findTooLarge } from './size.ts';
import type { Index, Workspace } from './workspace.ts';
import { listWorktrees } from './worktrees.ts';

const UNREADABLE = /(?:could not open directory|cannot lstat|unable to index file) '(.+)'/g;
const MAX_NESTING = 8;
const GITLINK = '160000';
const NOT_READ = 'could not be read, and was not saved.';

/**
 * Git would wait for ever to read a FIFO that has the name of one of its files, so those go first.
 * The index is copied with its time, which tells git which entries are too fresh to trust.
 */
const PREPARE = String.raw`
find . -type p \( -name '.git*' -o -name .lfsconfig -o -path '*/.git/*' \) -print -exec rm -f {} + 2> /dev/null
rm -f "$GIT_INDEX_FILE" "$GIT_INDEX_FILE.lock"
cp -p "$GIT_DIR/index" "$GIT_INDEX_FILE" 2> /dev/null || git read-tree HEAD 2> /dev/null || true`;

/** Even `diff-tree` reads the agent's index, so a broken one is replaced. Only what was staged is forgotten. */
const REBUILD_INDEX = `rm -f "$GIT_INDEX_FILE" "$GIT_DIR/index"
! git read-tree HEAD || cp -p "$GIT_INDEX_FILE" "$GIT_DIR/index"`;

const LIST = ['ls-files', '-z', '-v', '--stage', '--others', '--modified', '--exclude-standard'];

export interface Files {
  /** All unignored files, committed or not. */
  tree: string;
  /** What the tree should hold, and does not. */
  lost: Unsaved[];
  /** The submodules that are checked out, each with the index's commit, which the tree keeps. */
  submodules: Map<string, string>;
  /** The paths at which the index holds a conflict. */
  unmerged: string[];
}

/** A line of `LIST`. */
interface Entry {
  /** `?` is untracked, `C` changed, `M` unmerged; `S` and lower case are hidden from `git status`. */
  tag: string;
  mode?: string;
  id?: string;
  path: string;
}

export async function writeTree(workspace: Workspace, repo: Repository): Promise<Files> {
  const { index } = workspace;
  const setup = workspace.setupChanges.get(repo.path);
  for (const fifo of split(await repo.shell(PREPARE, [], index))) {
    const detail = 'is a FIFO, which git can neither read nor keep. It was removed.';
    workspace.lost.push({ path: relative(workspace.path, join(repo.path, fifo)), detail });
  }

  const lost = new Map<string, string>();
  let entries = await list(repo, index, lost);
  if (await reveal(repo, entries, index)) entries = await list(repo, index, lost);
  const submodules = findSubmodules(workspace, repo, entries, lost);
  const unmerged = pathsOf(entries, ({ tag }) => tag === 'M');

  // Another worktree of this repository is a second copy of its files, and is saved apart.
  const worktrees = (await listWorktrees(repo)).map((folder) => `${folder}/`);
  const isNested = ({ path }: Entry): boolean => path.endsWith('/') && !worktrees.includes(path);
  for (let depth = 0; depth < MAX_NESTING; depth += 1) {
    const nested = pathsOf(entries, isNested);
    if (nested.length === 0) break;
    await openUp(workspace, repo, nested);
    entries = await list(repo, index, lost);
  }
  const changed = pathsOf(entries, isChanged);
  if (changed.length > 0) {
    await leaveOutTooLarge(repo, changed, setup, lost);
    const skipped = [
      ...lost.keys(),
      ...changed.filter((path) => worktrees.includes(path)),
      ...[...submodules.keys()].filter((path) => !unmerged.includes(path)),
    ];
    await addAll(repo, skipped, index, lost);
  }

  if (!workspace.remote && existsSync(join(repo.path, '.git'))) noteRepository(workspace, '.');
  const tree = await repo.git(['write-tree'], index);
  return {
    tree: setup ? await undoSetup(repo, setup, tree, index) : tree,
    lost: [...lost]
      .filter(([path]) => !setup?.paths.has(path))
      .map(([path, detail]) => ({ path, detail })),
    submodules,
    unmerged,
  };
}

async function list(repo: Repository, index: Index, lost: Map<string, string>): Promise<Entry[]> {
  let listed = await repo.tryGit(LIST, index);
  if (!listed.ok && listed.stderr.includes('index')) {
    await repo.shell(REBUILD_INDEX, [], index);
    listed = await repo.tryGit(LIST, index);
  }
  if (!listed.ok) throw new Error(`git ls-files failed: ${listed.stderr}`);
  for (const [, path = ''] of listed.stderr.matchAll(UNREADABLE)) lost.set(path, NOT_READ);
  return split(listed.stdout, '\0').map((line) => {
    const tag = line.charAt(0);
    if (tag === '?') return { tag, path: line.slice(2) };
    const [, mode, id] = line.split(' ');
    return { tag, mode, id, path: line.slice(line.indexOf('\t') + 1) };
  });
}

function isChanged({ tag }: Entry): boolean {
  return '?CM'.includes(tag);
}

function pathsOf(entries: Entry[], wanted: (entry: Entry) => boolean): string[] {
  return [...new Set(entries.filter(wanted).map(({ path }) => path))];
}

/** `--assume-unchanged` and `--skip-worktree` hide an edit from git. True if any file had one. */
async function reveal(repo: Repository, entries: Entry[], index: Index): Promise<boolean> {
  const hidden = pathsOf(
    entries,
    // A sparse checkout hides files that are absent, and those have not been deleted.
    ({ tag, path }) => tag === 'h' || (/s/i.test(tag) && existsSync(join(repo.path, path))),
  );
  if (hidden.length === 0) return false;
  const input = hidden.join('\0');
  for (const flag of ['--no-assume-unchanged', '--no-skip-worktree']) {
    await repo.git(['update-index', flag, '-z', '--stdin'], { ...index, input });
  }
  return true;
}

/** Git never looks into the folder of a submodule that is not checked out. */
function findSubmodules(
  workspace: Workspace,
  repo: Repository,
  entries: Entry[],
  lost: Map<string, string>,
): Files['submodules'] {
  const found: Files['submodules'] = new Map();
  for (const { path, id = '' } of entries.filter(({ mode }) => mode === GITLINK)) {
    const folder = join(repo.path, path);
    if (existsSync(join(folder, '.git'))) found.set(path, id);
    else if (!existsSync(`${folder}/`)) continue;
    else if (readdirSync(folder).length > 0)
      lost.set(path, 'is a submodule that is not checked out, so the files in it were not saved.');
    else if (id !== (workspace.submodules.get(folder) ?? id))
      lost.set(path, 'is a submodule that was moved and then emptied, so its commit may be lost.');
  }
  return found;
}

async function leaveOutTooLarge(
  repo: Repository,
  changed: string[],
  setup: SetupChanges | undefined,
  lost: Map<string, string>,
): Promise<void> {
  const [own, others] = [new Map<string, number>(), new Map<string, number>()];
  for (const path of changed.filter((found) => !lost.has(found))) {
    try {
      (setup?.paths.has(path) ? others : own).set(path, (await lstat(join(repo.path, path))).size);
    } catch (error) {
      if (hasCode(error, 'EACCES')) lost.set(path, NOT_READ);
    }
  }
  for (const { path, detail } of [own, others].flatMap(findTooLarge)) lost.set(path, detail);
}

async function addAll(
  repo: Repository,
  skipped: string[],
  index: Index,
  lost: Map<string, string>,
): Promise<void> {
  const args = ['add', '--all', '--ignore-errors', '--pathspec-from-file=-', '--pathspec-file-nul'];
  const input = ['.', ...skipped.map((path) => `:(exclude,literal)${path}`)].join('\0');
  const config = { 'core.sparseCheckout': 'false' };
  let { ok, stderr } = await repo.tryGit(args, { ...index, input, config });
  const [, ending] = /^fatal: (CRLF|LF) would be replaced/m.exec(stderr) ?? [];
  if (ending) {
    // core.safecrlf refuses to change a file's line endings, so it is kept with those that it has.
    const asItIs = {
      'core.safecrlf': 'false',
      ...(ending === 'CRLF' && { 'core.autocrlf': 'false' }),
    };
    ({ ok, stderr } = await repo.tryGit(args, {
      ...index,
      input,
      config: { ...config, ...asItIs },
    }));
  }
  if (/^fatal: /m.test(stderr)) throw new Error(`git add failed: ${stderr}`);
  if (ok) return;

  // Whatever git's complaint was, what still differs from the index is what was not saved.
  for (const path of pathsOf(await list(repo, index, lost), isChanged)) {
    if (!skipped.includes(path) && !lost.has(path)) lost.set(path, NOT_READ);
  }
}

/** `git add` skips the files of a nested repository unless the index lists one, so this lists a dummy. */
async function openUp(workspace: Workspace, repo: Repository, folders: string[]): Promise<void> {
  const blob = await repo.git(['hash-object', '--stdin']);
  const input = folders.map((folder) => `100644 ${blob}\t${folder}.debrief-absent\0`).join('');
  await repo.git(['update-index', '--add', '--replace', '-z', '--index-info'], {
    ...workspace.index,
    input,
  });
  for (const folder of folders)
    noteRepository(workspace, relative(workspace.path, join(repo.path, folder)));
}

function noteRepository(workspace: Workspace, folder: string): void {
  workspace.note(`The repository in ${folder}/ was saved as plain files, without its history.`);
}

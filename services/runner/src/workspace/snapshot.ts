// What a workspace holds: the task's commits, the work on top of them, and all that goes with them.
import { join } from 'node:path';
import type { Unsaved } from '@debrief/shared/task';
import { findFetched, listStashes, published, rescueStrays } from './aside.ts';
import { findBase } from './base.ts';
import { emptyTree, formatOf } from './git.ts';
import { findStashed } from './left-behind.ts';
import { findMarkers } from './markers.ts';
import { listNewFiles } from './new-files.ts';
import { findOperation } from './operation.ts';
import type { Repository } from './repository.ts';
import { findHeldSecrets } from './secrets.ts';
import { type Files, writeTree } from './tree.ts';
import { commitSnapshot, readHead, type Snapshot, type Tip, type Work } from './work.ts';
import type { Workspace } from './workspace.ts';

/**
 * Returns nothing for a plain folder that is empty. If a run's `last` snapshot cannot record the
 * uncommitted files, as on a full disk, it reports them as lost and still keeps the commits.
 */
export async function takeSnapshot(
  workspace: Workspace,
  signal: AbortSignal,
  { last = false } = {},
): Promise<Snapshot | undefined> {
  if (workspace.finished) return workspace.finished;
  const { baseSha, branch } = workspace;
  if (!baseSha && workspace.isEmpty()) return undefined;
  await workspace.ensureGit(signal);
  const repo = workspace.open(signal);
  if (!baseSha) {
    const { tree, lost } = await writeTree(workspace, repo);
    const nothingElse = { branches: {}, stashes: [], lfs: [], submodules: new Map() };
    return { repo, tree, lost, uncommitted: true, ...nothingElse };
  }

  const { work, refs } = await readWork(workspace, repo, last);
  const here = { ...work, branches: await withOwnCommits(workspace, repo, work.branches) };
  const onBranch = await returnToBranch(workspace, here, refs.get(`refs/heads/${branch}`));
  const base = await findBase(workspace, baseSha, onBranch.head, signal);
  const snapshot = { ...(await listNewFiles(workspace, onBranch, [base])), base };
  const { memory } = workspace;
  const marked = await findMarkers(snapshot, memory.marked);
  const secrets = await findHeldSecrets(workspace, snapshot);
  const judged = [...new Set([...memory.judged, ...(await findFetched(snapshot))])];
  return { ...snapshot, memory: { ...memory, marked, judged, secrets } };
}

/** The work as it stands on HEAD, and the repository's branches by full name. */
async function readWork(
  workspace: Workspace,
  repo: Repository,
  orCommits: boolean,
): Promise<{ work: Work; refs: Map<string, Tip> }> {
  const files = await writeTree(workspace, repo).catch(async (error: unknown): Promise<Files> => {
    const head = orCommits && (await readHead(repo));
    if (!head) throw error;
    const detail = `had uncommitted files that could not be saved: ${String(error)}`;
    return { tree: head.tree, lost: [{ path: '.', detail }], submodules: new Map(), unmerged: [] };
  });
  const refs = await readRefs(repo);
  const head = refs.get('HEAD') ?? (await readHead(repo));
  const { tree, submodules, lost } = await readSubmodules(workspace, repo, files, head?.commit);
  const others = [...refs].filter(
    ([name]) => name.startsWith('refs/heads/') && name !== `refs/heads/${workspace.branch}`,
  );
  const work: Work = {
    repo,
    head: head?.commit,
    tree,
    uncommitted: tree !== (head?.tree ?? emptyTree(formatOf(tree))),
    operation: await findOperation(repo, head?.commit, files.unmerged),
    branches: Object.fromEntries(others.map(([name, { commit }]) => [name, commit])),
    stashes: refs.has('refs/stash') ? await listStashes(repo) : [],
    lfs: [],
    submodules,
    lost: [...files.lost, ...lost],
  };
  return { work: await rescueStrays(workspace, work), refs };
}

/** The branches and the stash, and `HEAD` if it is on a branch. */
async function readRefs(repo: Repository): Promise<Map<string, Tip>> {
  const format = '--format=%(refname) %(objectname) %(tree) %(HEAD)';
  const refs = new Map<string, Tip>();
  for (const line of await repo.lines(['for-each-ref', format, 'refs/heads', 'refs/stash'])) {
    const [name = '', commit = '', tree = '', isHead] = line.split(' ');
    refs.set(name, { commit, tree });
    if (isHead) refs.set('HEAD', { commit, tree });
  }
  return refs;
}

/** Branches at a commit that the repository has, such as the clone's own `main`, hold no work. */
async function withOwnCommits(
  workspace: Workspace,
  repo: Repository,
  branches: Work['branches'],
  start?: string,
): Promise<Work['branches']> {
  const tips = Object.values(branches).filter((tip) => tip !== workspace.target?.sha);
  const own = await findOwnCommits(workspace, repo, tips, start);
  return Object.fromEntries(Object.entries(branches).filter(([, tip]) => own.has(tip)));
}

/**
 * A submodule's new commit goes into the tree only if its own repository has that commit. Otherwise
 * the branch would point at something that nobody can fetch.
 */
async function readSubmodules(
  workspace: Workspace,
  repo: Repository,
  files: Files,
  head: string | undefined,
): Promise<Pick<Work, 'tree' | 'submodules' | 'lost'>> {
  const submodules = new Map<string, Work>();
  const lost: Unsaved[] = [];
  const moved: [path: string, commit: string][] = [];
  const unpublished: string[] = [];
  for (const [path, recorded] of files.submodules) {
    const inner = await repo.nested(path);
    const start = workspace.submodules.get(inner.path);
    const known = ['--remotes', ...(start ? [start] : [])];
    const found = await readWork(workspace, inner, false);
    const branches = await withOwnCommits(workspace, inner, found.work.branches, start);
    const work = await listNewFiles(workspace, { ...found.work, branches }, known);
    lost.push(...work.lost.map((item) => ({ ...item, path: join(path, item.path) })));

    const { head: at } = work;
    const own = await findOwnCommits(workspace, inner, at ? [at, recorded] : [], start);
    const ahead = at !== undefined && own.has(at);
    if (ahead) unpublished.push(path);
    // Record where it is. But if it is still at `start`, and a merge has put a published commit in the
    // index, the index is right.
    else if (at && at !== recorded && (at !== start || own.has(recorded))) moved.push([path, at]);
    const aside =
      Object.keys(work.branches).length > 0 || (await findStashed(workspace, work)).length > 0;
    if (ahead || aside || work.uncommitted || work.operation || work.submodules.size > 0)
      submodules.set(path, work);
  }
  if (moved.length + unpublished.length === 0) return { tree: files.tree, submodules, lost };

  const { index } = workspace;
  await repo.git(['read-tree', files.tree], index);
  const input = moved.map(([path, commit]) => `160000 ${commit}\t${path}\0`).join('');
  await repo.git(['update-index', '-z', '--index-info'], { ...index, input });
  if (unpublished.length > 0) {
    const from = head ?? emptyTree(formatOf(files.tree));
    await repo.git(['--literal-pathspecs', 'reset', '--quiet', from, '--', ...unpublished], index);
  }
  return { tree: await repo.git(['write-tree'], index), submodules, lost };
}

/** The commits of these tips that the repository's remote lacks. */
async function findOwnCommits(
  workspace: Workspace,
  repo: Repository,
  tips: string[],
  start?: string,
): Promise<Set<string>> {
  const others = tips.filter((tip) => tip !== start);
  if (others.length === 0) return new Set();
  const known = [...published(workspace), ...(start ? [start] : [])];
  return new Set(await repo.lines(['rev-list', '--ignore-missing', ...others, '--not', ...known]));
}

/** Wherever the agent ended, its work counts as being on the task's branch. */
async function returnToBranch(
  workspace: Workspace,
  here: Work,
  branch: Tip | undefined,
): Promise<Snapshot> {
  const { repo, head, operation } = here;
  const tip = branch?.commit;
  if (tip === head) return here;
  // A rebase works on a detached HEAD, and moves the branch only at its end.
  if (operation?.name === 'rebase' && tip) return { ...here, head: tip, uncommitted: true };
  if (!branch || (head && (await repo.contains(head, branch.commit))))
    return { ...here, leftBranch: true };

  const other = await commitSnapshot(here);
  const merge = ['merge-tree', '--write-tree', '--allow-unrelated-histories', branch.commit, other];
  const { ok, stdout } = await repo.tryGit(merge);
  // Git before 2.38 has no such merge.
  const [merged] = /^[0-9a-f]+$/m.exec(stdout) ?? [];
  const elsewhere = "The agent left the task's branch, and what it did elsewhere";
  if (merged && !ok) workspace.note(`${elsewhere} was merged in, with conflicts.`);
  const lost = merged
    ? []
    : [{ path: '.', detail: 'has work on another branch, which was not saved.' }];
  const tree = merged ?? branch.tree;
  return {
    ...here,
    head: tip,
    tree,
    uncommitted: tree !== branch.tree,
    operation: undefined,
    lost: [...here.lost, ...lost],
    leftBranch: true,
  };
}

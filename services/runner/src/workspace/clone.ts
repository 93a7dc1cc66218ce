// Fills an empty workspace from its repository.
import { appendFile, mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import type { SavedWorkspace } from '@debrief/shared/task';
import { together } from '@debrief/shared/util';
import { Halt } from '../run/halt.ts';
import { asLines, emptyTree, isEmptyTree } from './git.ts';
import { markCheckout } from './kept-files.ts';
import { checkOutLfs, fetchLfs } from './lfs.ts';
import type { Fetched, Remote } from './remote.ts';
import type { Repository } from './repository.ts';
import { checkOutSubmodules, stageSubmodules } from './submodules.ts';
import type { Workspace } from './workspace.ts';

const LIST_TRACKED_BUT_IGNORED = [
  'ls-files',
  '-z',
  '--stage',
  '--ignored',
  '--exclude-standard',
  '--cached',
];

/** The files that an attribute may convert on checkout, such as `eol=crlf` or `filter=lfs`. */
const LIST_CONVERTED = [
  'ls-files',
  ...['!text !eol !crlf', 'text=auto', '-text'].map(
    (endings) => `:(exclude,attr:${endings} !filter !ident !working-tree-encoding)`,
  ),
];

interface CloneRequest {
  ref?: string;
  target?: string;
  /** Earlier work, which keeps its base and its target. */
  saved?: Pick<SavedWorkspace, 'base_sha' | 'target' | 'theirs_sha'>;
}

/**
 * Fetches afresh and clones, with no checkout, and sets the workspace's base and target. Returns the
 * tip that the task's branch has in the repository, if it is there.
 */
export async function cloneInto(
  workspace: Workspace,
  request: CloneRequest,
  signal: AbortSignal,
): Promise<string | undefined> {
  const { remote, branch } = workspace;
  if (!remote) return undefined;
  const { saved } = request;
  const fetched = await remote.fetch(signal);
  const name = request.target ?? saved?.target ?? defaultTarget(request.ref, fetched);
  if (name === branch) {
    const error = `repo.branch: ${branch} is the target too. Retry with another repo.branch to work on.`;
    throw new Halt('failed', 'workspace', error);
  }
  const target = name === undefined ? undefined : { name, sha: fetched.branches.get(name) };
  if (target && !target.sha && fetched.branches.size > 0)
    workspace.note(`The repository has no branch ${name}, which is the task's target.`);

  const theirs = fetched.branches.get(branch);
  const start = saved?.base_sha ?? theirs ?? request.ref ?? (request.target && target?.sha);
  const base = await findStart(remote, fetched, start, signal);
  await remote.clone(workspace.path, isEmptyTree(base) ? undefined : base, signal);
  workspace.baseSha = base;
  workspace.target = target;
  workspace.theirsSha = saved ? saved.theirs_sha : theirs;
  return theirs;
}

function defaultTarget(
  ref: string | undefined,
  { branches, defaultBranch }: Fetched,
): string | undefined {
  const name = ref?.replace(/^refs\/heads\//, '');
  return name !== undefined && branches.has(name) ? name : defaultBranch;
}

async function findStart(
  remote: Remote,
  { head, branches, format, defaultBranch }: Fetched,
  ref: string | undefined,
  signal: AbortSignal,
): Promise<string> {
  if (ref && (isEmptyTree(ref) || [...branches.values()].includes(ref))) return ref;
  // Until a first merge, the only branches may be those that other tasks pushed.
  const unborn = !head && [...branches.keys()].every((name) => name.startsWith('debrief/'));
  if (unborn && (!ref || ref === defaultBranch)) return emptyTree(format);
  const atHead = defaultBranch === undefined ? undefined : branches.get(defaultBranch);
  return ref ? remote.resolve(ref, signal) : (atHead ?? remote.resolve('HEAD', signal));
}

/**
 * Puts the task's branch at `head`, with the files of `snapshot` as uncommitted work. `converted`
 * says whether an attribute, such as `filter=lfs`, may make a file differ from what git stores.
 */
export async function checkOut(
  workspace: Workspace,
  { head, snapshot }: { head?: string; snapshot?: string },
  signal: AbortSignal,
): Promise<{ converted: boolean }> {
  const repo = workspace.open(signal);
  const ref = `refs/heads/${workspace.branch}`;
  const files = snapshot ?? head;
  if (files) await repo.git(['checkout', '--quiet', '--force', '-B', workspace.branch, files]);
  else await repo.git(['symbolic-ref', 'HEAD', ref]);
  if (!workspace.remote || !files) return { converted: false };

  const [converted, ignored] = await Promise.all([
    repo.git(LIST_CONVERTED).then(Boolean),
    snapshot && repo.git(LIST_TRACKED_BUT_IGNORED),
  ]);
  const looksChanged = converted && (await keepAsCheckedOut(repo));
  // `keepAsCheckedOut` finds such files only just after git has written them. It would miss them
  // among reused files, so this checkout is not kept for the next run.
  if (!looksChanged) await markCheckout(workspace);
  if (!snapshot) return { converted };
  // The snapshot commit only carried the uncommitted files, so it is taken off the branch.
  // `git reset` would do the same, but look at every file again.
  await together([
    repo.git(head ? ['update-ref', ref, head] : ['update-ref', '-d', ref]),
    repo.git(head ? ['read-tree', '--reset', head] : ['read-tree', '--empty']),
  ]);
  // A file that was staged with `git add --force` stays staged, or the next snapshot would leave it out.
  if (ignored) await repo.git(['update-index', '-z', '--index-info'], { input: ignored });
  await stageSubmodules(repo, head, snapshot);
  return { converted };
}

/**
 * A file that was committed with CRLF before `*.txt text` was set looks changed as soon as it is
 * checked out. With conversion off for that file, nobody's `git add` rewrites it. True if there is one.
 */
async function keepAsCheckedOut(repo: Repository): Promise<boolean> {
  const paths = await repo.lines(['ls-files', '-z', '--modified']);
  if (paths.length === 0) return false;
  const patterns = paths.map((path) =>
    JSON.stringify(`/${path.replaceAll(/[*?[\\]/g, String.raw`\$&`)}`),
  );
  await mkdir(join(repo.gitFolder, 'info'), { recursive: true });
  const rules = patterns.map((pattern) => `${pattern} -text -filter -ident`);
  await appendFile(join(repo.gitFolder, 'info/attributes'), asLines(rules));
  return true;
}

/**
 * Checks out submodules, and downloads the Git LFS content of the base and of `tips`. Returns the step
 * that puts that content into the files, for when the checkpoint's own has been restored too.
 */
export async function fetchExtras(
  workspace: Workspace,
  { tips, mayHaveLfs }: { tips: (string | undefined)[]; mayHaveLfs: boolean },
  signal: AbortSignal,
): Promise<() => Promise<void>> {
  const { remote, baseSha } = workspace;
  if (!remote || !baseSha) return async () => {};
  const repo = workspace.open(signal);
  await checkOutSubmodules(workspace, { repo, remote, trusted: baseSha }, signal);
  const commits = [baseSha, ...tips.filter((tip) => tip !== undefined)].filter(
    (sha) => !isEmptyTree(sha),
  );
  const lfs = mayHaveLfs && (await fetchLfs(repo, remote, commits, signal));
  return async () => (lfs ? checkOutLfs(workspace, repo, lfs.failure) : undefined);
}

import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { ApiError, type Client, type Task } from '@debrief/shared/client';
import { branchOf } from '@debrief/shared/task';
import { UserError } from '@debrief/shared/util';
import { type Git, gitIn } from '../git.ts';
import { note, printable, printJson } from '../terminal.ts';
import { openTask } from './ids.ts';

const SNAPSHOT_REF = 'refs/debrief/snapshot';
const STATE_REF = 'refs/debrief/state';
const LFS_ENTRY = /^100644 blob (\w+)\tgit\/(lfs\/objects\/\w\w\/\w\w\/[0-9a-f]{64})$/gm;

export interface CheckedOut {
  folder: string;
  branch: string;
  sha: string;
}

export async function checkout(prefix: string, { json }: { json?: boolean }): Promise<void> {
  const { client, task } = await openTask(prefix);
  const work = await checkOutWork(client, task);
  if (json) printJson({ id: task.id, ...work });
  else
    console.log(printable(`${work.folder} is now on ${work.branch}, at ${work.sha.slice(0, 7)}.`));
}

/** With `evenIfUnchanged`, a task that has no work yet gets its branch where the work would begin. */
export async function checkOutWork(
  client: Client,
  task: Task,
  { evenIfUnchanged = false } = {},
): Promise<CheckedOut> {
  const branch = task.git?.branch ?? branchOf(task);
  const scratch = await mkdtemp(join(tmpdir(), 'debrief-'));
  try {
    const bundle = await download(client, task.id, join(scratch, 'work.bundle'));
    if (!bundle && !evenIfUnchanged) {
      throw new UserError(
        `Task ${task.id} has changed no files, so there is nothing to check out.`,
      );
    }
    const folder = task.repo ? await currentRepository(task) : await ownRepository(task);
    const git = gitIn(folder);
    const start = task.git?.base_sha || task.repo?.ref || 'HEAD';
    const tip = bundle
      ? await unbundle(git, bundle, branch)
      : await git.tryRun('rev-parse', '--verify', '--end-of-options', `${start}^{commit}`);
    if (tip) await switchTo(git, folder, branch, tip);
    else if ((await git.tryRun('switch', branch)) === undefined)
      await git.run('switch', '--create', branch);
    return { folder, branch, sha: (await git.tryRun('rev-parse', '--verify', 'HEAD')) ?? '' };
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}

async function download(client: Client, id: string, path: string): Promise<string | undefined> {
  try {
    await writeFile(path, (await client.getBundle(id)).body ?? '');
    return path;
  } catch (error) {
    if (error instanceof ApiError && error.problem.status === 404) return undefined;
    throw error;
  }
}

/** The bundle leaves out the commit that the task began from, so this repository must have it. */
export async function currentRepository({ repo, git: work }: Task): Promise<string> {
  const git = gitIn(process.cwd());
  const advice = `Run this inside a clone of ${repo?.url}.`;
  const folder = await git.tryRun('rev-parse', '--show-toplevel');
  if (!folder) throw new UserError(`This folder is not in a git repository. ${advice}`);

  const hasBase = async (): Promise<boolean> =>
    !work?.base_sha ||
    (await git.tryRun('cat-file', '-e', '--end-of-options', work.base_sha)) !== undefined;
  if (await hasBase()) return folder;
  note('Fetching the commit that the task began from…');
  await git.tryRun('fetch');
  if (await hasBase()) return folder;
  throw new UserError(
    `This repository lacks ${work?.base_sha}, which the task began from. ${advice}`,
  );
}

/** The files of a task without a repository get a folder of their own. */
async function ownRepository({ id }: Task): Promise<string> {
  const folder = resolve(`debrief-${id}`);
  if (!existsSync(join(folder, '.git')))
    await gitIn('.').run('init', '--quiet', '--object-format=sha1', folder);
  return folder;
}

/** Stores the bundle's commits, and returns the one that holds all of the work. */
async function unbundle(git: Git, bundle: string, branch: string): Promise<string> {
  const heads = (await git.run('bundle', 'unbundle', bundle))
    .split('\n')
    .map((line) => line.split(' '));
  const shaOf = (ref: string): string | undefined => heads.find(([, name]) => name === ref)?.[0];
  const snapshot = shaOf(SNAPSHOT_REF);
  if (snapshot) note('The last commit holds the work that the agent had not committed.');
  const state = shaOf(STATE_REF);
  if (state) await unpackState(git, state);
  const tip = snapshot ?? shaOf(`refs/heads/${branch}`) ?? shaOf('HEAD');
  if (!tip) throw new UserError(`The task's bundle does not hold ${branch}.`);
  return tip;
}

/** Git LFS content that was never pushed is only in the bundle, and the checkout needs it. */
async function unpackState(git: Git, state: string): Promise<void> {
  const listing = await git.run('ls-tree', '-r', state, '--', 'git/lfs', 'packs');
  const gitFolder = await git.run('rev-parse', '--path-format=absolute', '--git-common-dir');
  for (const [, blob = '', path = ''] of listing.matchAll(LFS_ENTRY)) {
    const file = join(gitFolder, path);
    if (existsSync(file)) continue;
    await mkdir(dirname(file), { recursive: true });
    await git.save(file, 'cat-file', 'blob', blob);
  }
  if (listing.includes('\tpacks/')) {
    note(
      `The task's changes inside submodules are not checked out. They are the packs in ${state}:packs.`,
    );
  }
}

/** Moves the branch only when that loses no commit of the user's. Git itself guards their files. */
async function switchTo(git: Git, folder: string, branch: string, tip: string): Promise<void> {
  const ref = `refs/heads/${branch}`;
  // Later runs replace a snapshot commit. Recording it here keeps it from passing for the user's.
  const lastFetched = `refs/debrief/fetched/${branch}`;
  const contains = async (commit: string, ancestor: string): Promise<boolean> =>
    (await git.tryRun('merge-base', '--is-ancestor', ancestor, commit)) !== undefined;

  const [local, worktree] = (
    await git.run('for-each-ref', '--format=%(objectname)%00%(worktreepath)', ref)
  ).split('\0');
  if (worktree && worktree !== (await git.run('rev-parse', '--show-toplevel'))) {
    throw new UserError(
      `${branch} is checked out in ${worktree}, not in ${folder}. Run this there.`,
    );
  }
  let target = tip;
  if (local && !(await contains(tip, local)) && !(await contains(lastFetched, local))) {
    if (!(await contains(local, tip))) {
      throw new UserError(
        `${branch} has commits of your own, so it was left alone. To join them with the task's work:\n` +
          `  git switch ${branch} && git merge ${tip}`,
      );
    }
    target = local;
  }
  await git.run('switch', '--quiet', '--no-overwrite-ignore', '--force-create', branch, target);
  await git.run('update-ref', lastFetched, tip);
}

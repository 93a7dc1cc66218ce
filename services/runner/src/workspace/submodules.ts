// Checks out submodules, as `git clone --recurse-submodules` would.
import { existsSync, realpathSync } from 'node:fs';
import { join, posix, relative } from 'node:path';
import { firstLine, repoUrlSchema } from '@debrief/shared/task';
import { messageOf } from '@debrief/shared/util';
import { asLines, emptyTree, formatOf, split } from './git.ts';
import { checkOutLfs, fetchLfs } from './lfs.ts';
import type { Remote } from './remote.ts';
import type { Repository } from './repository.ts';
import type { Workspace } from './workspace.ts';

const MAX_DEPTH = 8;
const LOCAL = /^(file:\/\/)?\//;

interface Parent {
  repo: Repository;
  remote: Remote;
  /**
   * The commit of the mirror whose `.gitmodules` is believed. The host clones with the user's
   * credentials, so an address that the agent wrote could hand it any repository that the user can read.
   */
  trusted: string;
}

/** One that cannot be fetched is a note, not a failure. */
export async function checkOutSubmodules(
  workspace: Workspace,
  parent: Parent,
  signal: AbortSignal,
  depth = 0,
): Promise<void> {
  const { repo, remote, trusted } = parent;
  if (depth === MAX_DEPTH || !existsSync(join(repo.path, '.gitmodules'))) return;
  const urls = await readUrls(remote.mirror(signal), trusted);
  await repo.tryGit(['submodule', 'init']);
  for (const entry of await repo.lines(['ls-files', '--stage', '-z'])) {
    const [, commit, path] = /^160000 (\w+) [02]\t(.+)/s.exec(entry) ?? [];
    if (!commit || !path) continue;
    try {
      const url = urls.get(path);
      if (url === undefined) {
        // The agent added it, so it is fetched with no more rights than the agent has.
        await repo.git([
          '--literal-pathspecs',
          'submodule',
          'update',
          '--quiet',
          '--recursive',
          '--',
          path,
        ]);
        workspace.submodules.set(join(repo.path, path), commit);
      } else {
        const inner = await clone(workspace, parent, { path, url, commit }, signal);
        await checkOutSubmodules(workspace, inner, signal, depth + 1);
      }
    } catch (error) {
      signal.throwIfAborted();
      const name = relative(workspace.path, join(repo.path, path));
      const text = `The submodule ${name} could not be fetched: ${firstLine(messageOf(error), 500)}`;
      workspace.note(text);
      workspace.news.push(text);
    }
  }
}

/**
 * Stages the submodules that `snapshot` adds, moves or removes. Only the index says which commit a
 * submodule is to have, so such a change cannot be left unstaged, as that of a file can.
 */
export async function stageSubmodules(
  repo: Repository,
  head: string | undefined,
  snapshot: string,
): Promise<void> {
  if (!existsSync(join(repo.path, '.gitmodules'))) return;
  const changes = await repo.lines([
    'diff-tree',
    '-r',
    head ?? emptyTree(formatOf(snapshot)),
    snapshot,
  ]);
  const entries = changes
    .filter((line) => /^:(?:\d+ )?160000 /.test(line))
    .map((line) => line.replace(/^:\d+ (\d+) \w+ (\w+) \w+/, '$1 $2'));
  if (entries.length > 0)
    await repo.git(['update-index', '--index-info'], { input: asLines(entries) });
}

async function clone(
  workspace: Workspace,
  parent: Parent,
  { path, url, commit }: { path: string; url: string; commit: string },
  signal: AbortSignal,
): Promise<Parent> {
  const remote = parent.remote.other(resolveUrl(parent.remote.url, url));
  await remote.fetch(signal);
  const findPinned = async (): Promise<string> => {
    const pinned = ['rev-parse', `${parent.trusted}:${path}`];
    return remote.resolve(await parent.remote.mirror(signal).git(pinned), signal);
  };
  // The branch may point at a commit of the agent's, which only the checkpoint has.
  const start = await remote.resolve(commit, signal).catch(findPinned);
  const folder = join(parent.repo.path, path);
  // The host writes there, so it must not be a link that saved work has brought along.
  if (!existsSync(folder) || realpathSync(folder) !== folder) throw new Error('It has no folder.');
  await remote.clone(folder, start, signal);
  const repo = await parent.repo.nested(path);
  await repo.git(['checkout', '--quiet', '--force', '--detach', start]);
  workspace.submodules.set(repo.path, start);
  const lfs = await fetchLfs(repo, remote, [start], signal);
  if (lfs) await checkOutLfs(workspace, repo, lfs.failure);
  // The agent chose `start`, which may be any commit that the server has, such as a stranger's fork.
  const nests = existsSync(join(folder, '.gitmodules'));
  return { repo, remote, trusted: nests ? await findPinned() : start };
}

/**
 * Whether a submodule's `commit` has submodules of its own. One that its repository does not give
 * out may have: whoever made it can push it later.
 */
export async function mayNest(
  parent: Remote,
  { url, commit }: { url: string; commit: string },
  signal: AbortSignal,
): Promise<boolean> {
  try {
    const remote = parent.other(resolveUrl(parent.url, url));
    await remote.fetch(signal);
    const found = await remote.resolve(commit, signal);
    return (await remote.mirror(signal).git(['ls-tree', found, '--', '.gitmodules'])) !== '';
  } catch {
    signal.throwIfAborted();
    return true;
  }
}

/** The addresses in a commit's `.gitmodules`, by path. */
export async function readUrls(
  mirror: Repository,
  commit: string,
): Promise<Map<string, string | undefined>> {
  const { stdout } = await mirror.tryGit([
    'config',
    '--no-includes',
    '--blob',
    `${commit}:.gitmodules`,
    '--list',
    '-z',
  ]);
  const settings = new Map(split(stdout, '\0').map((line) => line.split('\n') as [string, string]));
  // No submodule can be at a path such as `../lib`, and git fails if it is asked about one.
  const isInside = (path = ''): boolean => path.split('/').every((part) => !/^\.{0,2}$/.test(part));
  const paths = [...settings].filter(([key, path]) => key.endsWith('.path') && isInside(path));
  return new Map(paths.map(([key, path]) => [path, settings.get(key.replace(/path$/, 'url'))]));
}

/** `../lib.git` is relative to the parent's address, and so shares its credentials. */
export function resolveUrl(parent: string, url: string): string {
  if (/^\.\.?\//.test(url)) {
    const [, host = '', path = ''] = /^(\w+:\/\/[^/]*|[^/]*:|)(.*)/s.exec(parent) ?? [];
    // With no slash after the host, `./.example.org` would make it another host.
    return host + posix.join(host.includes('//') ? '/' : '', path, url);
  }
  // As git does, this keeps a repository on a server from naming one on the runner's disk.
  if (!repoUrlSchema.safeParse(url).success || (LOCAL.test(url) && !LOCAL.test(parent)))
    throw new Error(`${url} is not an address that a submodule may have.`);
  return url;
}

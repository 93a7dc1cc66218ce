// A forge runs a pushed workflow file at once, with the repository's secrets. So a sandboxed agent
// that could push one would have a shell outside its sandbox. Likewise, the runner's own git takes
// the user's credentials to whatever address a later task's `.gitmodules` or `.lfsconfig` names,
// or the `.gitmodules` in one of its submodules.
import { namePaths } from '@debrief/shared/task';
import type { Remote } from './remote.ts';
import type { Repository } from './repository.ts';
import { mayNest, readUrls } from './submodules.ts';

/** It also matches a link that stands in for one of the folders. */
const WORKFLOW = /^(?:\.(?:github|gitea|forgejo)(?:\/workflows(?:\/.*)?)?|\.gitlab-ci\.yml)$/is;
const ADDRESSES = ['.gitmodules', '.lfsconfig'];
/** A `.gitmodules` with `ignore = all` must not hide that a submodule has moved. */
const CHANGED_PATHS = ['diff-tree', '-r', '-z', '--name-only', '--ignore-submodules=none'];

interface Work {
  remote: Remote;
  /** It must be the host's, since the workspace's git says whatever the agent makes it say. */
  stage: Repository;
  commit: string;
  base: string;
  approved: (string | undefined)[];
}

/**
 * The workflow and address files that differ in `commit` from `base`, and from each of the `approved`
 * commits. With them come the submodules that were moved to a commit with addresses of its own.
 */
export async function findChangedWorkflows(
  { remote, stage, commit, base, approved }: Work,
  signal: AbortSignal,
): Promise<string[]> {
  const known = [base];
  for (const sha of approved) if (sha && (await stage.findCommit(sha))) known.push(sha);
  const submodules = new Map<string, string | undefined>();
  for (const sha of known) for (const entry of await readUrls(stage, sha)) submodules.set(...entry);

  async function changedIn(version: string, wanted: (path: string) => boolean): Promise<string[]> {
    const differing = (from: string): Promise<string[]> =>
      stage.lines([...CHANGED_PATHS, from, version]);
    let changed = (await differing(base)).filter(wanted);
    for (const other of known.slice(1)) {
      const differ = new Set(changed.length > 0 ? await differing(other) : []);
      changed = changed.filter((path) => differ.has(path));
    }
    return changed;
  }

  async function namesAddresses(version: string, path: string): Promise<boolean> {
    if (ADDRESSES.includes(path)) return true;
    const url = submodules.get(path);
    const entry = await stage.git(['--literal-pathspecs', 'ls-tree', version, '--', path]);
    const [, moved] = /^160000 commit (\w+)/.exec(entry) ?? [];
    return url && moved ? mayNest(remote, { url, commit: moved }, signal) : false;
  }

  const found = new Set(await changedIn(commit, (path) => WORKFLOW.test(path)));
  // A task can start from any commit, so a change counts even if a later one undoes it.
  const watched = [...ADDRESSES, ...submodules.keys()];
  const listEdits = ['rev-list', '--full-history', commit, '--not', ...known, '--', ...watched];
  const edits = await stage.lines(['--literal-pathspecs', ...listEdits]);
  for (const version of new Set([commit, ...edits])) {
    for (const path of await changedIn(version, (each) => watched.includes(each))) {
      if (!found.has(path) && (await namesAddresses(version, path))) found.add(path);
    }
  }
  return [...found];
}

export function describeHeld(paths: string[]): string {
  const what = paths.every((path) => WORKFLOW.test(path))
    ? 'workflow files, which the forge would run outside the sandbox'
    : "files or submodules that can name addresses, which git would fetch outside the sandbox with the runner's credentials";
  return `The work changes ${what}: ${namePaths(paths)}.`;
}

// A forge runs a pushed workflow file at once, with the repository's secrets. So a sandboxed agent
// that could push one would have a shell outside its sandbox. Likewise, the runner's own git takes
// the user's credentials to whatever address a later task's `.gitmodules` or `.lfsconfig` names.
import { namePaths } from '@debrief/shared/task';
import type { Repository } from './repository.ts';

/** It also matches a link that stands in for one of the folders. */
const WORKFLOW = /^(?:\.(?:github|gitea|forgejo)(?:\/workflows(?:\/.*)?)?|\.gitlab-ci\.yml)$/is;
const ADDRESSES = ['.gitmodules', '.lfsconfig'];

/**
 * The workflow and address files that differ in `commit` from `base`, and from each of the `approved`
 * commits. `stage` must be the host's, since the workspace's git says whatever the agent makes it say.
 */
export async function findChangedWorkflows(
  stage: Repository,
  commit: string,
  base: string,
  approved: (string | undefined)[],
): Promise<string[]> {
  const known = [base];
  for (const sha of approved) if (sha && (await stage.findCommit(sha))) known.push(sha);

  async function changedIn(version: string, wanted: (path: string) => boolean): Promise<string[]> {
    const differing = (from: string): Promise<string[]> =>
      stage.lines(['diff-tree', '-r', '-z', '--name-only', from, version]);
    let changed = (await differing(base)).filter(wanted);
    for (const other of known.slice(1)) {
      const differ = new Set(changed.length > 0 ? await differing(other) : []);
      changed = changed.filter((path) => differ.has(path));
    }
    return changed;
  }

  const isAddress = (path: string): boolean => ADDRESSES.includes(path);
  const found = await changedIn(commit, (path) => WORKFLOW.test(path) || isAddress(path));
  // A task can start from any commit, so a change counts even if a later one undoes it.
  const edits = ['rev-list', '--full-history', commit, '--not', ...known, '--', ...ADDRESSES];
  for (const edit of await stage.lines(edits)) found.push(...(await changedIn(edit, isAddress)));
  return [...new Set(found)];
}

export function describeHeld(paths: string[]): string {
  const what = paths.some((path) => ADDRESSES.includes(path))
    ? "files that take effect outside the sandbox, where git would fetch their addresses with the runner's credentials"
    : 'workflow files, which the forge would run outside the sandbox';
  return `The work changes ${what}: ${namePaths(paths)}.`;
}

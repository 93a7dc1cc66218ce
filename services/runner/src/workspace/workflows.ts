// A forge runs a pushed workflow file at once, with the repository's secrets. So a sandboxed agent
// that could push one would have a shell outside its sandbox.
import type { Repository } from './repository.ts';

/** It also matches a link that stands in for one of the folders. */
const WORKFLOW = /^(?:\.(?:github|gitea|forgejo)(?:\/workflows(?:\/.*)?)?|\.gitlab-ci\.yml)$/is;

/**
 * The workflow files that differ in `commit` from `base`, and from each of the `approved` commits.
 * `stage` must be the host's, since the workspace's git says whatever the agent makes it say.
 */
export async function findChangedWorkflows(
  stage: Repository,
  commit: string,
  base: string,
  approved: (string | undefined)[],
): Promise<string[]> {
  const differing = async (from: string): Promise<string[]> => {
    const paths = await stage.lines(['diff-tree', '-r', '-z', '--name-only', from, commit]);
    return paths.filter((path) => WORKFLOW.test(path));
  };
  let changed = await differing(base);
  for (const other of approved) {
    if (changed.length === 0 || !other || !(await stage.findCommit(other))) continue;
    const differ = new Set(await differing(other));
    changed = changed.filter((path) => differ.has(path));
  }
  return changed;
}

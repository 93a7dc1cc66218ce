// Keeps the work of earlier runs safe from `setup`, which runs on top of it.
import { asLines, emptyTree, formatOf } from './git.ts';
import type { Repository } from './repository.ts';
import { compare, findSetupChanges, type SetupChanges } from './setup-changes.ts';
import { type Files, writeTree } from './tree.ts';
import type { Tip } from './work.ts';
import type { Workspace } from './workspace.ts';

const WITH_LFS_CONTENT = { GIT_LFS_SKIP_SMUDGE: '0', GIT_LFS_SKIP_DOWNLOAD_ERRORS: '1' };

/** A repository as it was before `setup`. */
export interface BeforeSetup {
  repo: Repository;
  head: Tip | undefined;
  files: Files;
}

/**
 * What `setup` changed, after putting back any work of earlier runs that it undid. For example,
 * `git submodule update` leaves the agent's commit, and `make clean` may delete its new file.
 */
export async function settleSetup(
  workspace: Workspace,
  { repo, head, files }: BeforeSetup,
): Promise<SetupChanges> {
  const movedSubmodule =
    repo.path !== workspace.path && head && head.commit !== workspace.submodules.get(repo.path);
  if (movedSubmodule && (await repo.findCommit('HEAD')) !== head.commit) {
    const checkout = ['checkout', '--quiet', '--force', '--detach', head.commit];
    await repo.git(checkout, { env: WITH_LFS_CONTENT });
  }

  const changes = await findSetupChanges(repo, files, await writeTree(workspace, repo));
  const committed = head?.tree ?? emptyTree(formatOf(files.tree));
  if (changes.entries.size === 0 || committed === files.tree) return changes;
  const uncommitted = await compare(repo, committed, files.tree);
  const undone = [...uncommitted.keys()].filter((path) => changes.entries.has(path));
  if (undone.length === 0) return changes;
  await repo.git(
    ['--literal-pathspecs', 'restore', `--source=${files.tree}`, '--pathspec-from-file=-'],
    { env: { ...workspace.index.env, ...WITH_LFS_CONTENT }, input: asLines(undone) },
  );
  return findSetupChanges(repo, files, await writeTree(workspace, repo));
}

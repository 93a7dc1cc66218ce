// Which paths the task's own agent changed, as against the task before it and other people.
import type { SavedWorkspace } from '@debrief/shared/task';
import { emptyTree, formatOf } from './git.ts';
import type { Repository } from './repository.ts';

export interface Change {
  path: string;
  deleted: boolean;
  /** Where a deleted file's content went, if it was moved. */
  movedTo?: string;
}

export async function findOwnChanges(repo: Repository, saved: SavedWorkspace): Promise<Change[]> {
  const { tree_sha: tree, base_sha, inherited_sha, theirs_sha } = saved;
  const base = base_sha ?? emptyTree(formatOf(tree));
  // After a rebase the parent's commit is gone, and its work counts as this task's.
  const start = (inherited_sha && (await repo.findCommit(inherited_sha))) || base;
  const changes = await compare(repo, start, tree);

  for (const other of new Set([base_sha, theirs_sha])) {
    if (!other || other === start) continue;
    const fork = await repo.tryGit(['merge-base', start, other]);
    if (!fork.ok || fork.stdout === other) continue;
    // Where a colleague changed a file, the agent changed it only if it differs from their version.
    const since = await compare(repo, other, tree);
    for (const path of (await compare(repo, fork.stdout, other)).keys()) {
      const own = since.get(path);
      if (own) changes.set(path, own);
      else changes.delete(path);
    }
  }
  return [...changes.values()];
}

async function compare(repo: Repository, from: string, to: string): Promise<Map<string, Change>> {
  const flags = ['-r', '-z', '--name-status', '--find-renames', '--ignore-submodules=none'];
  // A ref under refs/replace/ could make the base look as if it had held the agent's edit all along.
  const env = { GIT_NO_REPLACE_OBJECTS: '1' };
  const fields = await repo.lines(['diff-tree', ...flags, from, to], { env });
  const changes = new Map<string, Change>();
  for (let at = 0; at < fields.length; at += 2) {
    const [status = '', path = ''] = fields.slice(at, at + 2);
    const movedTo = status.startsWith('R') ? fields[++at + 1] : undefined;
    changes.set(path, { path, deleted: status === 'D' || movedTo !== undefined, movedTo });
    if (movedTo) changes.set(movedTo, { path: movedTo, deleted: false });
  }
  return changes;
}

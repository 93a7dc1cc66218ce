// Which paths the task's own agent changed, as against the task before it and other people.
import type { SavedWorkspace } from '@debrief/shared/task';
import { emptyTree, formatOf, split } from './git.ts';
import type { Repository } from './repository.ts';

export interface Change {
  path: string;
  deleted: boolean;
  /** Where a deleted file's content went, if it was moved. */
  movedTo?: string;
}

export async function findOwnChanges(repo: Repository, saved: SavedWorkspace): Promise<Change[]> {
  const { tree_sha: tree, base_sha, inherited_sha, theirs_sha, taken_in = [] } = saved;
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
    // Beneath a person's commit on the task's branch lie the agent's own.
    const ranges = other === base_sha ? [`${fork.stdout}..${other}`] : taken_in;
    for (const path of await findTouched(repo, ranges)) {
      const own = since.get(path);
      if (own) changes.set(path, own);
      else changes.delete(path);
    }
  }
  return [...changes.values()];
}

/** A range whose commits have since been dropped touches nothing. */
async function findTouched(repo: Repository, ranges: string[]): Promise<Set<string>> {
  const paths = new Set<string>();
  for (const range of ranges) {
    const diff = ['diff-tree', '-r', '-z', '--name-only', '--ignore-submodules=none'];
    const { stdout } = await repo.tryGit([...diff, ...range.split('..')]);
    for (const path of split(stdout, '\0')) paths.add(path);
  }
  return paths;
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

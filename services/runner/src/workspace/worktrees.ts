import { existsSync } from 'node:fs';
import { join, relative } from 'node:path';
import type { Repository } from './repository.ts';

/** The folders that `git worktree add` made and that are still there, relative to the repository. */
export async function listWorktrees(repo: Repository): Promise<string[]> {
  if (!existsSync(join(repo.gitFolder, 'worktrees'))) return [];
  const [, ...others] = (await repo.git(['worktree', 'list', '--porcelain'])).split('\n\n');
  return others.flatMap((record) => {
    const [, folder] = /^worktree (.+)/.exec(record) ?? [];
    return folder && !/^prunable/m.test(record) ? [relative(repo.path, folder)] : [];
  });
}

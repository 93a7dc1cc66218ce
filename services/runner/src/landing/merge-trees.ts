// Merging two commits, with no work tree and no change to a ref.
import { split } from '../workspace/git.ts';
import type { Repository } from '../workspace/repository.ts';

export type Merged =
  { tree: string; conflicts?: undefined } | { tree?: undefined; conflicts: string[] };

const FLAGS = ['--write-tree', '--allow-unrelated-histories', '--name-only', '--no-messages', '-z'];

/**
 * For git before 2.38, such as Ubuntu 22.04's. It prints as `merge-tree` does, but no tree if there
 * is a conflict. The files that it merges are written to a scratch folder, so it gets neither links
 * nor the user's settings, in which the work's .gitattributes could pick a program to run on them.
 */
const MERGE_IN_FOLDER = `
folder=$(mktemp -d) || exit
trap 'rm -rf "$folder"' EXIT
mkdir "$folder/tree" && cd "$folder/tree" || exit
export GIT_WORK_TREE="$folder/tree" GIT_INDEX_FILE="$folder/index"
export HOME="$folder" GIT_CONFIG_NOSYSTEM=1
unset XDG_CONFIG_HOME GIT_CONFIG_GLOBAL
git read-tree "$1" || exit
git -c core.symlinks=false merge-recursive -- "$1" "$2" > /dev/null
case $? in
  0) git write-tree ;;
  1) printf '\\0'; git diff-files -z --name-only --diff-filter=U ;;
  *) exit 1 ;;
esac`;

export async function mergeTrees(repo: Repository, ours: string, theirs: string): Promise<Merged> {
  const { ok, stdout, stderr } = await repo.tryGit(['merge-tree', ...FLAGS, ours, theirs]);
  if (stderr.startsWith('usage:')) {
    const [tree, ...paths] = (await repo.shell(MERGE_IN_FOLDER, [ours, theirs])).split('\0');
    return tree ? { tree } : { conflicts: [...new Set(paths.filter(Boolean))] };
  }
  const [tree, ...conflicts] = split(stdout, '\0');
  if (!tree) throw new Error(`git merge-tree failed: ${stderr}`);
  return ok ? { tree } : { conflicts };
}

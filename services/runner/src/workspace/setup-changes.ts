// Keeps what `setup` makes, such as a generated client, out of the agent's work.
import { asLines } from './git.ts';
import type { Repository } from './repository.ts';
import type { Files } from './tree.ts';
import type { Index } from './workspace.ts';

/** What `setup` did to the files. Until the agent changes one of them too, it is not the agent's. */
export interface SetupChanges {
  /** By quoted path: the mode and id of the file before, and after. */
  entries: Map<string, { before: string; after: string }>;
  /** The tree from before. */
  tree: string;
  treeAfter: string;
  paths: Set<string>;
}

export async function findSetupChanges(
  repo: Repository,
  { tree }: Files,
  after: Files,
): Promise<SetupChanges> {
  const lost = after.lost.map(({ path }) => path);
  const trees = { tree, treeAfter: after.tree };
  if (tree === after.tree) return { ...trees, entries: new Map(), paths: new Set(lost) };
  const names = await repo.lines(['diff-tree', '-r', '-z', '--name-only', tree, after.tree]);
  const entries = await compare(repo, tree, after.tree);
  return { ...trees, entries, paths: new Set([...names, ...lost]) };
}

/** Takes the changes back in `index`, which holds `tree`. Returns the tree without them. */
export async function undoSetup(
  repo: Repository,
  setup: SetupChanges,
  tree: string,
  index: Index,
): Promise<string> {
  if (setup.entries.size === 0) return tree;
  const head = (await repo.findCommit('HEAD')) ?? setup.tree;
  // A file that the agent committed is the agent's, and is no longer among these.
  const uncommitted = await compare(repo, head, tree);
  const undone = [...setup.entries].flatMap(([path, { before, after }]) =>
    uncommitted.get(path)?.after === after ? [`${before}\t${path}`] : [],
  );
  await repo.git(['update-index', '--replace', '--index-info'], {
    ...index,
    input: asLines(undone),
  });
  return repo.git(['write-tree'], index);
}

export async function compare(
  repo: Repository,
  from: string,
  to: string,
): Promise<SetupChanges['entries']> {
  const lines = await repo.lines(['diff-tree', '-r', from, to]);
  return new Map(
    lines.map((line) => {
      const [fields = '', path = ''] = line.slice(1).split('\t');
      const [oldMode, newMode, oldId, newId] = fields.split(' ');
      return [path, { before: `${oldMode} ${oldId}`, after: `${newMode} ${newId}` }];
    }),
  );
}

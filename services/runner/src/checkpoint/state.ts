// What a branch cannot hold travels in the bundle as one more commit, whose tree has:
//   git/       files of the git folder: LFS content, and the state of an unfinished merge or rebase
//   index/N/   the index's entries at stage N, during such a merge
//   packs/N    a pack of the work in the Nth submodule
// Its message is a `Manifest`. Its parents are the commits that all this needs.
import { lstat } from 'node:fs/promises';
import { join, relative } from 'node:path';
import { firstLine } from '@debrief/shared/task';
import { messageOf } from '@debrief/shared/util';
import { z } from 'zod';
import { RESCUED } from '../workspace/aside.ts';
import { asLines, formatOf, split } from '../workspace/git.ts';
import { checkOutLfs, hasLfsFiles, lfsPath } from '../workspace/lfs.ts';
import type { Repository } from '../workspace/repository.ts';
import { findTooLarge } from '../workspace/size.ts';
import { stageSubmodules } from '../workspace/submodules.ts';
import {
  AS_DEBRIEF,
  commitsAside,
  commitSnapshot,
  FIXED_DATE,
  type Work,
} from '../workspace/work.ts';
import type { Workspace } from '../workspace/workspace.ts';

const sha = z.string().regex(/^[0-9a-f]{40,64}$/);
const manifestSchema = z.object({
  operation: z.object({ name: z.string(), at: sha.optional() }).optional(),
  branches: z.record(z.string().startsWith('refs/heads/'), sha),
  stashes: z.array(sha).default([]),
  submodules: z.array(
    z.object({ path: z.string(), head: sha.optional(), snapshot: sha, state: sha.optional() }),
  ),
  memory: z
    .object({
      marked: z.array(z.string()),
      judged: z.array(sha),
      secrets: z.array(z.string()),
      setupPutOff: z.literal(true).optional(),
    })
    .optional(),
});
export type Manifest = z.infer<typeof manifestSchema>;

/** Nothing if the commits and the tree say it all. */
export async function commitState(workspace: Workspace, work: Work): Promise<string | undefined> {
  const { repo, operation, branches, stashes, lfs, memory } = work;
  const parents = commitsAside(work);
  const remembered = memory ? memory.marked.length + memory.secrets.length : 0;
  const items = parents.length + lfs.length + work.submodules.size + remembered;
  if (!operation && !memory?.setupPutOff && items === 0) return undefined;

  const entries = await hashFiles(repo, [...(operation?.files ?? []), ...lfs.map(lfsPath)]);
  for (const line of operation ? await repo.lines(['ls-files', '--stage']) : []) {
    entries.push(line.replace(/ (\d)\t("?)/, '\t$2index/$1/'));
  }
  const submodules: Manifest['submodules'] = [];
  for (const [path, inner] of work.submodules) {
    const { pack, ...commits } = await packSubmodule(workspace, inner);
    const [large] = findTooLarge(
      new Map([[relative(workspace.path, inner.repo.path), (await lstat(pack)).size]]),
    );
    if (large) {
      workspace.lost.push(large);
      continue;
    }
    const blob = await repo.git(['hash-object', '-w', '--no-filters', pack]);
    entries.push(`100644 ${blob}\tpacks/${submodules.length}`);
    submodules.push({ path, ...commits });
  }

  const { index } = workspace;
  await repo.git(['read-tree', '--empty'], index);
  await repo.git(['update-index', '--index-info'], { ...index, input: asLines(entries) });
  const tree = await repo.git(['write-tree'], index);
  const manifest: Manifest = {
    operation: operation && { name: operation.name, at: operation.at },
    branches,
    stashes,
    submodules,
    memory,
  };
  return repo.git(
    ['commit-tree', '--no-gpg-sign', ...parents.flatMap((parent) => ['-p', parent]), tree],
    {
      input: JSON.stringify(manifest),
      env: { ...AS_DEBRIEF, GIT_AUTHOR_DATE: FIXED_DATE, GIT_COMMITTER_DATE: FIXED_DATE },
    },
  );
}

export async function readManifest(repo: Repository, state: string): Promise<Manifest> {
  const commit = await repo.git(['cat-file', 'commit', state]);
  return manifestSchema.parse(JSON.parse(commit.slice(commit.indexOf('\n\n'))));
}

/** Puts it all back into a repository whose branch and files have been restored. */
export async function restoreState(
  workspace: Workspace,
  repo: Repository,
  state: string,
): Promise<void> {
  const { operation, branches, stashes, submodules, memory } = await readManifest(repo, state);
  if (memory) workspace.memory = memory;
  const entries = await repo.lines(['ls-tree', '-r', state]);
  const under = (folder: string): string[] =>
    entries.filter((entry) => new RegExp(`\t"?${folder}/`).test(entry));

  const files = under('git').map((entry) => entry.replace(/.* (\w+)\tgit\//, '$1 '));
  if (files.length > 0) await repo.shell(WRITE_FILES, [], { input: asLines(files) });
  if (operation) {
    if (operation.name === 'rebase' && operation.at)
      await repo.git(['update-ref', '--no-deref', 'HEAD', operation.at]);
    const staged = under('index').map((entry) =>
      entry.replace(/ \w+ (\w+)\t("?)index\/(\d)\//, ' $1 $3\t$2'),
    );
    await repo.git(['read-tree', '--empty']);
    await repo.git(['update-index', '--index-info'], { input: asLines(staged) });
    await repo.tryGit(['update-index', '-q', '--unmerged', '--refresh']);
  }
  for (const [name, commit] of Object.entries(branches)) {
    await repo.tryGit(['update-ref', name, commit]);
    const [, rescued] = RESCUED.exec(name) ?? [];
    if (rescued)
      workspace.news.push(
        `What you left on a detached HEAD or in another worktree is now on the branch ${rescued}.`,
      );
  }
  for (const stash of stashes) {
    const message = await repo.git(['log', '-1', '--format=%s', '--no-show-signature', stash]);
    await repo.git(['stash', 'store', '--quiet', `--message=${message}`, stash]);
  }

  for (const [number, submodule] of submodules.entries()) {
    await restoreSubmodule(workspace, repo, `${state}:packs/${number}`, submodule).catch(
      (error: unknown) => {
        const path = relative(workspace.path, join(repo.path, submodule.path));
        workspace.lost.push({
          path,
          detail: `had work that could not be restored: ${firstLine(messageOf(error))}`,
        });
      },
    );
  }
}

/** Each line of stdin is a blob's id and a path in the git folder. */
const WRITE_FILES = `cd "$GIT_DIR" && while read -r blob path; do
  mkdir -p "$(dirname "$path")" && git cat-file blob "$blob" > "$path" || exit
done`;

/** Stores these files and folders of the git folder, and returns them as entries under `git/`. */
async function hashFiles(repo: Repository, names: string[]): Promise<string[]> {
  if (names.length === 0) return [];
  const listing = 'cd "$GIT_DIR" && xargs sh -c \'find "$@" -type f\' sh';
  const files = split(await repo.shell(listing, [], { input: asLines(names) }));
  const input = asLines(files.map((file) => join(repo.gitFolder, file)));
  const blobs = await repo.lines(['hash-object', '-w', '--no-filters', '--stdin-paths'], { input });
  return files.map((file, i) => `100644 ${blobs[i]}\tgit/${file}`);
}

/** A submodule that the agent added is packed whole, since no runner may be able to fetch it. */
async function packSubmodule(
  workspace: Workspace,
  work: Work,
): Promise<{ pack: string; head?: string; snapshot: string; state?: string }> {
  const { repo, head } = work;
  const state = await commitState(workspace, work);
  const snapshot = await commitSnapshot(work, FIXED_DATE);
  const start = workspace.submodules.get(repo.path);
  const pack = join(workspace.scratch, 'submodule.pack');
  const input = asLines([snapshot, ...(state ? [state] : []), ...(start ? [`^${start}`] : [])]);
  await repo.shell('git pack-objects --quiet --revs --threads=1 --stdout > "$1"', [pack], {
    input,
  });
  return { pack, head, snapshot, state };
}

async function restoreSubmodule(
  workspace: Workspace,
  outer: Repository,
  pack: string,
  { path, head, snapshot, state }: Manifest['submodules'][number],
): Promise<void> {
  await outer.shell('mkdir -p -- "$1"', [path]);
  const repo = await outer.nested(path);
  await repo.git(['init', '--quiet', `--object-format=${formatOf(snapshot)}`]);
  const unpack = 'git --git-dir="$1" cat-file blob "$2" | git index-pack --stdin';
  await repo.shell(unpack, [outer.gitFolder, pack]);
  if (head) await repo.git(['update-ref', '--no-deref', 'HEAD', head]);
  await repo.git(['read-tree', '--reset', '-u', snapshot]);
  await repo.git(['reset', '--quiet']);
  await stageSubmodules(repo, head, snapshot);
  if (state) await restoreState(workspace, repo, state);
  if (await hasLfsFiles(repo)) await checkOutLfs(workspace, repo);
}

import { isEmptyTree, REMOTE } from './git.ts';
import { pushLfs, unpackLfs } from './lfs.ts';
import type { Repository } from './repository.ts';
import { findSecret } from './secrets.ts';

export interface Push {
  commit: string;
  branch: string;
  /** The commit, or empty tree, that the work began from. */
  base: string;
  /** The checkpoint's commit that carries Git LFS content. */
  state?: string;
  /** The push is refused if any of its commits holds one of these. */
  secrets: string[];
  /** The tips that it may overwrite. At any other, the branch can only move forward. */
  overwritable?: string[];
  /** The one tip from which it may move the branch; empty for none. At any other, the result is `MOVED`. */
  onlyFrom?: string;
  config?: Record<string, string>;
  /** Is told the branch's tip in the repository, if it has one, before anything is pushed. */
  onTip?: (tip: string) => Promise<void>;
}

export const MOVED = 'The branch has moved.';

/** Pushes from a `Remote.stage`, with its Git LFS content first. Returns the reason if it is refused. */
export async function pushCommit(stage: Repository, push: Push): Promise<string | undefined> {
  const { commit, branch, base, state, secrets, overwritable = [], onlyFrom, config } = push;
  const ref = `refs/heads/${branch}`;
  const listed = await stage.tryGit(['ls-remote', REMOTE, ref]);
  if (!listed.ok) return listed.stderr;
  const [tip = ''] =
    listed.stdout
      .split('\n')
      .find((line) => line.endsWith(`\t${ref}`))
      ?.split('\t') ?? [];
  if (tip) await push.onTip?.(tip);
  if (tip === commit) return undefined;
  // Git would take a push to a branch that was rewound, and so bring back what was dropped.
  if (onlyFrom !== undefined && tip !== onlyFrom) return MOVED;

  const lfs = state ? await unpackLfs(stage, state) : [];
  const known = tip && (await stage.findCommit(tip)) ? [tip] : [];
  const holder = await findSecret(stage, { commit, base, known, lfs }, secrets);
  if (holder) {
    return `${holder} holds the value of a secret that the run was given. Have the agent take it out of every commit.`;
  }

  // Git LFS finds its server in the .lfsconfig at HEAD, and the agent's own could name any host.
  if (lfs.length > 0 && !isEmptyTree(base))
    await stage.git(['update-ref', '--no-deref', 'HEAD', base]);
  const refusal = await pushLfs(stage, lfs);
  if (refusal !== undefined) return refusal;

  const force = overwritable.includes(tip) ? [`--force-with-lease=${ref}:${tip}`] : [];
  const flags = ['--quiet', '--no-follow-tags', '--recurse-submodules=no', ...force];
  const pushed = await stage.tryGit(['push', ...flags, REMOTE, `${commit}:${ref}`], { config });
  return pushed.ok ? undefined : pushed.stderr.replace(/^To .*\n\s*/, '');
}

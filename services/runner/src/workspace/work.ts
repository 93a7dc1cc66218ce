// The shape of what a workspace holds.
import type { Unsaved } from '@debrief/shared/task';
import { split } from './git.ts';
import type { Operation } from './operation.ts';
import { DEBRIEF_IDENTITY } from './remote.ts';
import type { Repository } from './repository.ts';

/** Facts that a checkpoint stores, since a later run cannot read them from the files. */
export interface Memory {
  /** The files that had conflict markers at the last checkpoint. */
  marked: string[];
  /** The stashes and tips of other branches that need no report: they have had one, or were only fetched. */
  judged: string[];
  /** The secrets whose values the work holds. A later run may not be given them, and must not push them. */
  secrets: string[];
  /** `setup` failed on work that the agent had to mend. Until it passes, the agent runs without it. */
  setupPutOff?: true;
}

/** The work in one repository: the workspace's own, or a submodule. */
export interface Work {
  repo: Repository;
  /** Absent in a plain folder, and before a repository's first commit. */
  head?: string;
  /** All unignored files, committed or not. */
  tree: string;
  uncommitted: boolean;
  /** A merge, rebase or the like that is under way. */
  operation?: Operation;
  /** The agent's other branches, by full name. */
  branches: Record<string, string>;
  /** The commits of `git stash`, oldest first. */
  stashes: string[];
  /** The ids of the Git LFS files that were added. */
  lfs: string[];
  /** By path: the submodules that hold anything which their own repository does not. */
  submodules: Map<string, Work>;
  /** What is in the folder but could not be recorded, such as an unreadable file. */
  lost: Unsaved[];
  /** Only the workspace's own repository has one. */
  memory?: Memory;
}

export interface Snapshot extends Work {
  /** Absent in a plain folder. */
  base?: string;
  /** The agent left the task's branch, so the folder does not show what `tree` holds. */
  leftBranch?: boolean;
}

/** The commits that the work needs besides those of the task's branch. */
export function commitsAside({ operation, branches, stashes }: Work): string[] {
  return [...new Set([...(operation?.commits ?? []), ...Object.values(branches), ...stashes])];
}

export const AS_DEBRIEF = {
  GIT_AUTHOR_NAME: DEBRIEF_IDENTITY.name,
  GIT_AUTHOR_EMAIL: DEBRIEF_IDENTITY.email,
  GIT_COMMITTER_NAME: DEBRIEF_IDENTITY.name,
  GIT_COMMITTER_EMAIL: DEBRIEF_IDENTITY.email,
};

/** With a fixed date the same work gives the same commit, which need not be uploaded again. */
export const FIXED_DATE = '2000-01-01T00:00:00Z';

export const SNAPSHOT_MESSAGE = 'Uncommitted work';

/** A commit on no branch, which carries the uncommitted work in a bundle. */
export function commitSnapshot(
  { repo, head, tree }: Pick<Work, 'repo' | 'head' | 'tree'>,
  date?: string,
): Promise<string> {
  const env = { ...AS_DEBRIEF, ...(date && { GIT_AUTHOR_DATE: date, GIT_COMMITTER_DATE: date }) };
  const parents = head ? ['-p', head] : [];
  return repo.git(['commit-tree', '--no-gpg-sign', '-m', SNAPSHOT_MESSAGE, ...parents, tree], {
    env,
  });
}

export interface Tip {
  commit: string;
  tree: string;
}

/** Nothing before the first commit. */
export async function readHead(repo: Repository): Promise<Tip | undefined> {
  const { ok, stdout } = await repo.tryGit(['rev-parse', 'HEAD', 'HEAD^{tree}', '--']);
  const [commit, tree] = split(stdout);
  return ok && commit && tree ? { commit, tree } : undefined;
}

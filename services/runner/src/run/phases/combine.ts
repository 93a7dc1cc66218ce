// Bringing the target into a workspace: for a merge run to check, or for the agent to work on.
import { listMerging, type Store } from '@debrief/shared/store';
import {
  mergeMessage,
  type MergeResult,
  mergeTrailer,
  namePaths,
  type TaskRecord,
  waitsForAgent,
} from '@debrief/shared/task';
import { type Manifest, readManifest } from '../../checkpoint/state.ts';
import { findByTrailer, tryMerge } from '../../landing/standing.ts';
import { createCommit } from '../../workspace/commit.ts';
import { mergeIn } from '../../workspace/merge.ts';
import type { Repository } from '../../workspace/repository.ts';
import type { Workspace } from '../../workspace/workspace.ts';

/** The commit that is checked, and then pushed as it is. */
export interface Combination {
  commit: string;
  /** `sha` is absent in a repository that has no commits yet. */
  target: { name: string; sha?: string };
}

/** Checks out the work combined with the target's latest commit, or says why there is nothing to check. */
export async function combine(
  store: Store,
  task: TaskRecord,
  workspace: Workspace,
  signal: AbortSignal,
): Promise<Combination | MergeResult> {
  const { target, baseSha: base = '' } = workspace;
  const repo = workspace.open(signal);
  const conflict = async (paths: string[]): Promise<MergeResult> => ({
    outcome: 'conflict',
    paths,
    wait: waitsForAgent(task, paths, await listMerging(store)),
  });
  if (!target || (!target.sha && (await repo.findCommit(base)))) {
    const error = `The repository has no branch ${target?.name ?? 'to merge into'}. Create it, or retry with another repo.target.`;
    return { outcome: 'refused', error };
  }
  const work = await findOrCommitWork(task, workspace, signal);
  if (typeof work !== 'string') return Array.isArray(work) ? conflict(work) : work;

  const { title, body } = mergeMessage(task);
  const commitOn = (
    tree: string,
    parents: string[],
    message = `${title}\n\n${body}`,
  ): Promise<string> => createCommit(workspace, { tree, parents, message }, signal);
  // An empty repository gets the work as one commit, since the agent's own were not checked one by
  // one.
  if (!target.sha) return { commit: await commitOn(`${work}^{tree}`, []), target };

  const sides = { base, work, target: target.sha };
  const earlier = await findByTrailer(repo, sides, mergeTrailer(task));
  const trial = earlier ? { state: 'merged' as const, sha: earlier } : await tryMerge(repo, sides);
  if (trial.state === 'merged') return { outcome: 'merged', sha: trial.sha };
  if (trial.state === 'conflicts') return conflict(trial.paths);

  let commit = work;
  if (!task.repo?.pull_request) {
    // Never a fast-forward, which would make each of the agent's commits one of the target's own.
    const squash = task.merge?.method === 'squash';
    commit = await commitOn(trial.tree, squash ? [target.sha] : [target.sha, work]);
  } else if (!(await repo.contains(work, target.sha))) {
    commit = await commitOn(
      trial.tree,
      [work, target.sha],
      `Merge ${target.name} into ${workspace.branch}`,
    );
  }
  await repo.git(['reset', '--quiet', '--hard', commit]);
  workspace.baseSha = target.sha;
  return { commit, target };
}

/** The commit that holds all of the work, or the paths in which others' commits conflict with it. */
async function findOrCommitWork(
  task: TaskRecord,
  workspace: Workspace,
  signal: AbortSignal,
): Promise<string | string[] | MergeResult> {
  const repo = workspace.open(signal);
  const { head_sha, snapshot_sha } = task.checkpoint?.workspace ?? {};
  const [head, merging] = await Promise.all([
    repo.findCommit('HEAD'),
    repo.findCommit('MERGE_HEAD'),
  ]);
  if (task.merge?.exact && (head !== head_sha || merging)) {
    const error = `Someone has added commits to ${workspace.branch} since the head_sha that was named. Read them, and merge again without head_sha.`;
    return { outcome: 'refused', error };
  }
  if (merging)
    return [...new Set(await repo.lines(['diff-files', '-z', '--name-only', '--diff-filter=U']))];
  const { operation, submodules = [] } = await readState(task, repo);
  // Only a pinned task gets here with these. They would be in the check, and not in the push.
  if (submodules.length > 0) {
    const paths = namePaths(submodules.map(({ path }) => path));
    const error = `The work has changes inside a submodule, which cannot go with the branch: ${paths}. Send a follow-up to have them undone, or pushed to the submodule's own repository.`;
    return { outcome: 'refused', error };
  }
  if (operation) {
    const error =
      'The work is in the middle of a merge or a rebase. Send a follow-up to have it finished.';
    return { outcome: 'refused', error };
  }
  if (head && (head !== head_sha || !snapshot_sha)) return head;
  // A task that is pinned done may have stopped before its files were committed. Its diff shows them.
  const work = {
    tree: `${snapshot_sha}^{tree}`,
    parents: head ? [head] : [],
    message: mergeMessage(task).title,
  };
  return createCommit(workspace, work, signal);
}

/**
 * Before a `work` run. An agent that is to mend a merge gets the target merged in, conflicts and all.
 * One that goes on after its work was squashed gets that commit, or the old work would conflict with it.
 */
export async function bringInTarget(
  task: TaskRecord,
  workspace: Workspace,
  signal: AbortSignal,
): Promise<string | undefined> {
  const { merge, landing, landing_head, git, checkpoint } = task;
  const { target } = workspace;
  const mending = merge?.step === 'agent' && merge.mending;
  const landed =
    landing?.state === 'merged' && landing_head === git?.head_sha ? landing.sha : undefined;
  const commit = mending ? target?.sha : landed;
  const repo = workspace.open(signal);
  if (!target || !commit || !(await repo.findCommit(commit))) return undefined;

  const unsettled = checkpoint?.workspace?.snapshot_sha ?? (await repo.findCommit('MERGE_HEAD'));
  if (unsettled || (await readState(task, repo)).operation) {
    workspace.news.push(
      `Commit your work, and then merge origin/${target.name} if it is not merged yet.`,
    );
    return commit;
  }
  const conflicts = await mergeIn(workspace, { commit, name: target.name }, signal);
  if (conflicts.length > 0)
    workspace.news.push(`Merging ${target.name} gave a conflict in ${namePaths(conflicts)}.`);
  else workspace.baseSha = commit;
  if (!mending) workspace.news.push(`Your earlier work has been merged into ${target.name}.`);
  return commit;
}

async function readState({ checkpoint }: TaskRecord, repo: Repository): Promise<Partial<Manifest>> {
  const state = checkpoint?.workspace?.state_sha;
  return state === undefined ? {} : readManifest(repo, state);
}

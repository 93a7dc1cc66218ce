// Pushing what a merge run has checked: to the target, or to the branch of a pull request.
import { type Checkpoint, type MergeResult, type TaskRecord } from '@debrief/shared/task';
import type { Checkpointer } from '../../checkpoint/checkpointer.ts';
import { writeBundle } from '../../checkpoint/export.ts';
import type { Lease } from '../../worker/lease.ts';
import { REMOTE } from '../../workspace/git.ts';
import { MOVED, pushCommit } from '../../workspace/push.ts';
import type { Remote } from '../../workspace/remote.ts';
import type { Repository } from '../../workspace/repository.ts';
import { secretsOf } from '../../workspace/secrets.ts';
import { describeHeld, findChangedWorkflows } from '../../workspace/workflows.ts';
import type { Workspace } from '../../workspace/workspace.ts';
import type { Findings } from '../findings.ts';
import type { Combination } from './combine.ts';

/** With this, git updates the files of a branch that is checked out, and refuses if they have changes. */
const UPDATE_CHECKOUT = 'git -c receive.denyCurrentBranch=updateInstead receive-pack';

/** What git says when the other side is down, or limits its rate. Neither needs a person. */
const PASSING_FAULT =
  /Could not resolve host|Failed to connect|Couldn't connect|Connection (?:refused|reset|timed out|closed)|(?:returned error:|HTTP) (?:5\d\d|429)|Empty reply|Operation too slow|Recv failure/i;

export function isUnreachable(error: string): boolean {
  // A hook that declines a push may print any words, such as those of its own failed connection.
  return PASSING_FAULT.test(error) && !error.includes('[remote rejected]');
}

interface LandInputs {
  task: TaskRecord;
  workspace: Workspace;
  remote: Remote;
  checkpointer: Checkpointer;
  lease: Lease;
  sandboxed: boolean;
}

/**
 * Copies the commit out of the workspace, before `setup` or `verify` can touch it. Returns the
 * phase that pushes it.
 */
export async function prepareLanding(
  inputs: LandInputs,
  combination: Combination,
): Promise<() => Promise<Findings>> {
  const { task, workspace, remote, checkpointer, lease } = inputs;
  const { signal } = lease;
  const saved = { saveConversation: async () => task.checkpoint?.conversation };
  const checkpoint = task.repo?.pull_request ? await checkpointer.upload(saved, signal) : undefined;
  const state = task.checkpoint?.workspace?.state_sha;
  const bundle = await writeBundle(
    workspace,
    { base: workspace.baseSha, head: combination.commit, state },
    signal,
  );
  // The rest is the host's alone, and is done while the check runs.
  const staged = remote.stage(workspace.hostPath('landing.git'), bundle, signal);
  staged.catch(() => {});
  return async () => {
    const stage = await staged;
    const held = await holdWorkflows(inputs, stage, combination);
    if (held) return { merge: held };
    if (checkpoint) return pushToPull(inputs, stage, combination, checkpoint);
    return { merge: await pushToTarget(inputs, stage, combination) };
  };
}

/** The forge would run them outside the sandbox, so only an admin who has seen the work may push them. */
async function holdWorkflows(
  { task, workspace, remote, lease, sandboxed }: LandInputs,
  stage: Repository,
  { commit }: Combination,
): Promise<MergeResult | undefined> {
  if (!sandboxed || task.merge?.seen) return undefined;
  const work = {
    remote,
    stage,
    commit,
    base: workspace.baseSha ?? '',
    approved: [task.approved_sha],
  };
  const paths = await findChangedWorkflows(work, lease.signal);
  if (paths.length === 0) return undefined;
  const error = `${describeHeld(paths)} Read them, and merge it yourself.`;
  return { outcome: 'refused', error };
}

async function pushToTarget(
  { task, workspace, remote, lease }: LandInputs,
  stage: Repository,
  { commit, target }: Combination,
): Promise<MergeResult> {
  // A run that has been replaced or cancelled learns so here, and pushes nothing.
  await lease.renew();
  lease.signal.throwIfAborted();
  const isLocal = /^(?:file:\/\/)?\//.test(remote.url);
  const refusal = await pushCommit(stage, {
    commit,
    branch: target.name,
    base: workspace.baseSha ?? '',
    state: task.checkpoint?.workspace?.state_sha,
    secrets: secretsOf(workspace),
    onlyFrom: target.sha ?? '',
    config: isLocal ? { [`remote.${REMOTE}.receivepack`]: UPDATE_CHECKOUT } : undefined,
  });
  if (refusal === undefined) return { outcome: 'merged', sha: commit };
  if (refusal === MOVED) return { outcome: 'moved' };
  if (isUnreachable(refusal)) return { outcome: 'unreachable', error: refusal };
  // It may have moved during the push, even to this commit if only the reply was lost.
  if ((await remote.listBranches(lease.signal)).get(target.name) !== target.sha)
    return { outcome: 'moved' };
  return {
    outcome: 'refused',
    error: `The push to ${target.name} was refused. ${adviceOn(refusal)} Git said:\n${refusal}`,
  };
}

function adviceOn(refusal: string): string {
  if (/Working directory has|Could not update working tree/.test(refusal)) {
    return 'It is checked out in that repository, with changes. Commit or stash them, and merge again.';
  }
  return /protected|GH013|rule violation/i.test(refusal)
    ? 'It is a protected branch: merge through a pull request, by retrying with repo.pull_request: true.'
    : 'Mend what git names, and merge again.';
}

async function pushToPull(
  { task, workspace, checkpointer, lease, remote }: LandInputs,
  stage: Repository,
  { commit, target }: Combination,
  checkpoint: Checkpoint,
): Promise<Findings> {
  const { branch, baseSha: base = '' } = workspace;
  const state = task.checkpoint?.workspace?.state_sha;
  // This throws if the lease is lost.
  await checkpointer.record(checkpoint, commit);
  const refusal = await pushCommit(stage, {
    commit,
    branch,
    base,
    state,
    secrets: secretsOf(workspace),
  });
  if (refusal === undefined) {
    const merge: MergeResult = {
      outcome: 'pushed',
      head_sha: commit,
      target_sha: target.sha ?? '',
    };
    return { checkpoint, pushed: true, merge };
  }
  if (isUnreachable(refusal)) return { merge: { outcome: 'unreachable', error: refusal } };
  // Someone has pushed to the branch during the check. The next run takes that in.
  const tip = (await remote.listBranches(lease.signal)).get(branch);
  const known = [undefined, workspace.theirsSha, ...(task.push_tips ?? [])];
  if (!known.includes(tip)) return { merge: { outcome: 'moved' } };
  return {
    merge: {
      outcome: 'refused',
      error: `The push to ${branch} was refused. Git said:\n${refusal}`,
    },
  };
}

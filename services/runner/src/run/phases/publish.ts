import { cutText, type RunResult, type TaskRecord } from '@debrief/shared/task';
import type { Checkpointer } from '../../checkpoint/checkpointer.ts';
import { writeBundle } from '../../checkpoint/export.ts';
import { pushCommit } from '../../workspace/push.ts';
import type { Repository } from '../../workspace/repository.ts';
import { secretsOf } from '../../workspace/secrets.ts';
import { SNAPSHOT_MESSAGE } from '../../workspace/work.ts';
import { describeHeld, findChangedWorkflows } from '../../workspace/workflows.ts';
import type { Workspace } from '../../workspace/workspace.ts';
import type { Findings } from '../findings.ts';
import { ERROR_BYTES } from '../halt.ts';

const HELD_PATHS_KEPT = 100;

interface PublishInputs {
  task: TaskRecord;
  workspace: Workspace;
  checkpointer: Checkpointer;
  sandboxed: boolean;
}

/** Pushes the checkpoint's head, if the task asks for that. A refused push is evidence. */
export async function publish(
  { task, workspace, checkpointer, sandboxed }: PublishInputs,
  { checkpoint }: Pick<RunResult, 'checkpoint'>,
  signal: AbortSignal,
): Promise<Findings> {
  const { remote, branch, theirsSha, pushable } = workspace;
  const saved = checkpoint?.workspace;
  const { head_sha: head, base_sha: base, state_sha: state, own_tips = [] } = saved ?? {};
  if (!remote || !saved || !head || !base || head !== pushable) return {};
  // Such work goes to its target with nobody having seen it, so its workflow files are checked too.
  const mergesUnseen = task.auto_merge || task.landing?.state === 'merging';
  if (!task.repo?.push && !(sandboxed && mergesUnseen)) return {};
  // This throws if the lease is lost, so a replaced run never pushes. It also stores `head`: if the
  // runner dies after the push, the next run knows that commit as Debrief's own.
  await checkpointer.record(checkpoint, head);

  const bundle = await writeBundle(workspace, { base, head, state }, signal);
  const stage = await remote.stage(workspace.hostPath('stage.git'), bundle, signal);
  const approved = [task.approved_sha, theirsSha];
  const held = sandboxed
    ? await findChangedWorkflows({ remote, stage, commit: head, base, approved }, signal)
    : [];
  if (held.length > 0) return holdBack(held);
  if (!task.repo?.push) return {};

  // A tip that Debrief pushed may hold a person's commit, which the agent has since rebased away.
  const keepsTheirs = !theirsSha || (await stage.contains(head, theirsSha));
  const snapshots = await findSnapshots(stage, own_tips);
  const overwritable = keepsTheirs ? [...(task.push_tips ?? []), ...snapshots] : [];
  const error = await pushCommit(stage, {
    commit: head,
    branch,
    base,
    state,
    secrets: secretsOf(workspace),
    overwritable,
    // The agent may have pulled a person's commit during the run. No later push may drop that either.
    async onTip(tip) {
      const isKnown = [theirsSha, ...(task.push_tips ?? []), ...own_tips].includes(tip);
      if (isKnown || !(await stage.contains(head, tip))) return;
      await checkpointer.record({ ...checkpoint, workspace: { ...saved, theirs_sha: tip } });
    },
  });
  const recorded = { checkpoint: checkpointer.current };
  if (error === undefined) return { ...recorded, pushed: true };
  const push_error = cutText(error || 'git gave no reason.', ERROR_BYTES, '…');
  return { ...recorded, pushed: false, evidence: { push_error } };
}

/** `debrief checkout` may have left the branch at one of these, and no later commit builds on them. */
async function findSnapshots(stage: Repository, tips: string[]): Promise<string[]> {
  if (tips.length === 0) return [];
  const search = ['--no-walk', '--ignore-missing', `--grep=^${SNAPSHOT_MESSAGE}$`];
  return stage.lines(['rev-list', ...search, ...tips]);
}

function holdBack(workflows: string[]): Findings {
  const held_workflows = workflows.slice(0, HELD_PATHS_KEPT).map((path) => cutText(path, 500, '…'));
  const push_error = describeHeld(held_workflows);
  return { pushed: false, evidence: { push_error, held_workflows } };
}

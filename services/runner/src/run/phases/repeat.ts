// A retry of a failed check or push runs that step alone, and costs no turn of the agent.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Evidence, TaskRecord } from '@debrief/shared/task';
import type { Workspace } from '../../workspace/workspace.ts';

export interface Repeat {
  /** Whether `setup` and `verify` must run. */
  checks: boolean;
  /** What still holds of the agent's last run. */
  evidence: Evidence;
}

/** Nothing if the agent is to run, as it must when taking in others' commits gave a conflict. */
export async function planRepeat(
  { repeat, checkpoint }: TaskRecord,
  workspace: Workspace,
  signal: AbortSignal,
): Promise<Repeat | undefined> {
  if (!repeat || existsSync(join(workspace.gitFolder, 'MERGE_HEAD'))) return undefined;
  const { open_todos, denied_tools, verify } = repeat.evidence;
  // A check that passed says nothing of a tree that has since taken in others' commits.
  const proven =
    repeat.step === 'push' &&
    (await workspace.open(signal).findCommit('HEAD')) === checkpoint?.workspace?.head_sha;
  return { checks: !proven, evidence: { open_todos, denied_tools, ...(proven && { verify }) } };
}

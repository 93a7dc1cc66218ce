// A run that combines done work with its target, checks the result, and pushes exactly that.
import type { MergeResult, RunResult } from '@debrief/shared/task';
import { messageOf } from '@debrief/shared/util';
import { isSandboxed } from '../sandbox/sandbox.ts';
import type { ClaimedRun } from '../worker/claim.ts';
import { type Findings, ifCompleted, type Phase, runPhases } from './findings.ts';
import { Halt } from './halt.ts';
import { type Combination, combine } from './phases/combine.ts';
import { isUnreachable, prepareLanding } from './phases/land.ts';
import { restoreWorkspace } from './phases/restore.ts';
import { windDown } from './phases/save.ts';
import { setUpForMerge } from './phases/setup.ts';
import { verify } from './phases/verify.ts';
import type { RunResources } from './resources.ts';

/** Never rejects: whatever goes wrong is the run's ending. */
export async function merge(claimed: ClaimedRun, resources: RunResources): Promise<RunResult> {
  const { task } = claimed;
  const { commands, workspace, lease, log } = resources;
  const lastPhases = windDown(resources);

  const land = await prepare(claimed, resources).catch((error: unknown) =>
    error instanceof Error ? error : new Error(String(error)),
  );
  if (land instanceof Error) return runPhases(log, [() => excuse(land), ...lastPhases]);
  if ('outcome' in land) return runPhases(log, [async () => ({ merge: land }), ...lastPhases]);

  return runPhases(log, [
    () => setUpForMerge(commands, task.setup, workspace, lease.signal),
    ifUndecided(async () => {
      const found = await verify(commands, task.verify);
      const failed = found.evidence?.verify?.exit_code;
      return failed ? { ...found, merge: { outcome: 'check_failed' } } : found;
    }),
    ...lastPhases,
    ifUndecided(() => land().catch(excuse)),
  ]);
}

/** Skips the phase once the run has failed, or has found that the combination does. */
function ifUndecided(phase: Phase): Phase {
  return ifCompleted(async (soFar) => (soFar.merge ? undefined : phase(soFar)));
}

/** Returns the phase that pushes, or the result if there is nothing to check. */
async function prepare(
  claimed: ClaimedRun,
  { workspace, checkpointer, lease }: RunResources,
): Promise<(() => Promise<Findings>) | MergeResult> {
  const { runner, task } = claimed;
  const { store } = runner.backend;
  const { remote } = workspace;
  let combined: Combination | MergeResult | undefined;
  async function adjust(): Promise<undefined> {
    combined = await combine(store, task, workspace, lease.signal);
  }
  await restoreWorkspace(
    { store, task, workspace, kept: runner.kept, takeIn: true, adjust },
    lease.signal,
  );
  if (!combined || !remote) throw new Error('The task has no repository to merge into.');
  if ('outcome' in combined) return combined;
  return prepareLanding(
    { task, workspace, remote, checkpointer, lease, sandboxed: isSandboxed(claimed) },
    combined,
  );
}

/** A repository that is down delays the merge, and costs it no attempt. */
async function excuse(error: unknown): Promise<Findings> {
  if (error instanceof Halt || !isUnreachable(messageOf(error))) throw error;
  return { merge: { outcome: 'unreachable', error: messageOf(error) } };
}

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
import { closeOutput } from './phases/save.ts';
import { setUp } from './phases/setup.ts';
import { verify } from './phases/verify.ts';
import type { RunResources } from './resources.ts';

/** Never rejects: whatever goes wrong is the run's ending. */
export async function merge(claimed: ClaimedRun, resources: RunResources): Promise<RunResult> {
  const { task } = claimed;
  const { commands, output, log } = resources;
  const windDown: Phase[] = [
    () => commands.endLeftovers(),
    ({ ending }) => closeOutput(output, ending),
  ];

  const land = await prepare(claimed, resources).catch((error: unknown) =>
    error instanceof Error ? error : new Error(String(error)),
  );
  if (land instanceof Error) return runPhases(log, [() => excuse(land), ...windDown]);
  if ('outcome' in land) return runPhases(log, [async () => ({ merge: land }), ...windDown]);

  return runPhases(log, [
    () => setUp(commands, task.setup),
    ifCompleted(() => verify(commands, task.verify)),
    ...windDown,
    ifCompleted(async ({ evidence }) =>
      evidence?.verify?.exit_code ? { merge: { outcome: 'check_failed' } } : land().catch(excuse),
    ),
  ]);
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

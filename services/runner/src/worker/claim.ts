import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { advanceIfUnchanged } from '@debrief/shared/service';
import { getTask, isDuplicateKey, listLimits } from '@debrief/shared/store';
import type { Hold } from '@debrief/shared/fleet';
import type { RunRecord, TaskRecord } from '@debrief/shared/task';
import type { AgentAdapter } from '../agents/adapter.ts';
import { monotonicMs } from '../processes/orders.ts';
import type { Runner } from '../runner.ts';
import { isSandboxed } from '../sandbox/sandbox.ts';
import { admit, confirmShare } from './admission.ts';

/** A run that has just been claimed. `task` is as the claim left it. */
export interface ClaimedRun {
  runner: Runner;
  adapter: AgentAdapter;
  task: TaskRecord;
  run: RunRecord;
  /** Where its workspace is to be. */
  folder: string;
  /** When the claim was sent, by `monotonicMs`. The lease began no earlier. */
  claimedAt: number;
  /** A hold whose time had run out. If this run ends well, the hold is deleted. */
  expiredHold?: Hold;
}

/**
 * Starts a run of the job's task. Nothing, if the task was cancelled, another runner was first, or
 * its project has no room.
 */
export async function claimRun(
  runner: Runner,
  adapter: AgentAdapter,
  {
    task: found,
    delivery,
    expiredHold,
  }: Pick<ClaimedRun, 'task' | 'expiredHold'> & { delivery: number },
): Promise<ClaimedRun | undefined> {
  const claim = {
    id: randomUUID(),
    runner: runner.settings.DEBRIEF_RUNNER_NAME,
    runner_id: runner.id,
    format: adapter.format,
    ...(isSandboxed({ task: found, runner }) && { sandboxed: true }),
    lease_ms: runner.settings.DEBRIEF_LEASE_SECONDS * 1000,
  };
  const { backend, offer } = runner;
  const { store } = backend;
  // It goes round again when another writer changed the task, or another run took the seat.
  for (let seen: TaskRecord | undefined = found; seen; seen = await getTask(store, found.id)) {
    const [limits] = seen.project ? await listLimits(store, [seen.project]) : [];
    const admission = limits ? await admit(store, limits, seen, adapter) : {};
    if (!admission) return undefined;

    const claimedAt = monotonicMs();
    const event = { type: 'claimed', delivery, claim: { ...claim, ...admission }, offer } as const;
    const claimed = await advanceIfUnchanged(backend, seen, event).catch((error: unknown) => {
      if (!isDuplicateKey(error)) throw error;
    });
    if (!claimed) continue;
    const { task, refusal } = claimed;
    if (!task.run || refusal) return undefined;
    const run = limits ? await confirmShare(store, limits, task.run) : task.run;
    const folder = join(runner.folder, `${task.id}-${run.number}`);
    return { runner, adapter, task, run, folder, claimedAt, expiredHold };
  }
  return undefined;
}

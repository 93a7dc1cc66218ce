import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import type { RunJob } from '@debrief/shared/queue';
import { advance } from '@debrief/shared/service';
import type { Hold } from '@debrief/shared/fleet';
import type { RunRecord, TaskRecord } from '@debrief/shared/task';
import type { AgentAdapter } from '../agents/adapter.ts';
import { monotonicMs } from '../processes/orders.ts';
import type { Runner } from '../runner.ts';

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

/** Starts a run of the job's task. Nothing, if the task was cancelled or another runner was first. */
export async function claimRun(
  runner: Runner,
  adapter: AgentAdapter,
  { task, delivery }: RunJob,
  expiredHold: Hold | undefined,
): Promise<ClaimedRun | undefined> {
  const claim = {
    id: randomUUID(),
    runner: runner.settings.DEBRIEF_RUNNER_NAME,
    runner_id: runner.id,
    format: adapter.format,
    lease_ms: runner.settings.DEBRIEF_LEASE_SECONDS * 1000,
  };
  const claimedAt = monotonicMs();
  const { backend, offer } = runner;
  const claimed = await advance(backend, task, { type: 'claimed', delivery, claim, offer });
  if (!claimed?.task.run || claimed.refusal) return undefined;
  const { run } = claimed.task;
  const folder = join(runner.folder, `${task}-${run.number}`);
  return { runner, adapter, task: claimed.task, run, folder, claimedAt, expiredHold };
}

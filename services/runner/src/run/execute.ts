// What surrounds the phases of any run: its time limit, storing its result, and clearing up.
import { advance } from '@debrief/shared/service';
import { forgetHold, getRun } from '@debrief/shared/store';
import { kindOf, type RunKind, type RunResult } from '@debrief/shared/task';
import { settleShare } from '../worker/admission.ts';
import type { ClaimedRun } from '../worker/claim.ts';
import type { Lease } from '../worker/lease.ts';
import { withFindings } from './findings.ts';
import { Halt } from './halt.ts';
import { merge } from './merge.ts';
import { createResources } from './resources.ts';
import { review } from './review.ts';
import { work } from './work.ts';

/** Each kind of run is a list of phases. */
const KINDS: Record<RunKind, typeof work> = { work, review, merge };

/** The result is stored by one transition, which is refused if another run has taken the task. */
export async function executeRun(claimed: ClaimedRun, lease: Lease): Promise<void> {
  const { runner, task, run, expiredHold } = claimed;
  const { backend } = runner;
  const resources = createResources(claimed, lease);
  const { sandbox, workspace, checkpointer, log } = resources;
  const timeout = startTimeout(task.timeout_seconds, lease);
  let keeping: Promise<void> | undefined;
  try {
    const found = await KINDS[kindOf(run)](claimed, resources).finally(() => clearTimeout(timeout));
    // Before the result is stored, so that no process of a run that has ended is still alive.
    await sandbox?.end();
    const notes = [...workspace.notes];
    const refused_hosts = sandbox?.refusedHosts ?? [];
    const noted = withFindings(found, {
      evidence: {
        ...(notes.length > 0 && { notes }),
        ...(refused_hosts.length > 0 && { refused_hosts }),
      },
    });
    const settled = await settleShare(backend.store, task, run, noted);
    const result = await excuseIfDiskFailed(claimed, settled);

    const ended = await advance(backend, task, { type: 'run_ended', run: run.id, result });
    if (!ended || ended.refusal) log.warn('the run had lost its lease, so its result was dropped');
    else if (workspace.checkout) keeping = runner.kept.keep(ended.task, workspace.checkout);
    await checkpointer.deleteUploadsOutside(ended?.task.checkpoint);

    const { ending } = result;
    if ('retry_at' in ending) backend.wake('fleet', {});
    // A merge run calls no model, so it says nothing of whether a hold is over.
    else if (expiredHold && !('reason' in ending) && kindOf(run) !== 'merge')
      await forgetHold(backend.store, expiredHold);
  } finally {
    const report = (err: unknown): void => log.warn({ err }, 'cannot remove the workspace');
    await sandbox?.remove().catch(report);
    await workspace.remove().catch(report);
    await keeping;
  }
}

/** A bad disk costs the task no attempt, unless it happens twice running: the task may be what fills it. */
async function excuseIfDiskFailed(
  { runner, task, run }: ClaimedRun,
  result: RunResult,
): Promise<RunResult> {
  const problem = 'reason' in result.ending && (await runner.disk.blame(result.ending));
  if (!problem) return result;
  const previous = await getRun(runner.backend.store, task, run.number - 1);
  if (previous?.reason === 'runner_disk') return result;
  const error = `The runner ${run.runner} has stood down. ${problem}`;
  return { ...result, ending: { outcome: 'incomplete', reason: 'runner_disk', error } };
}

function startTimeout(seconds: number, lease: Lease): NodeJS.Timeout {
  const error = `The run took longer than its ${seconds} seconds. Retry with a higher timeout_seconds.`;
  return setTimeout(() => lease.halt(new Halt('failed', 'timeout', error)), seconds * 1000);
}

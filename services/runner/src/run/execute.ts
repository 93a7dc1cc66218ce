import { advance } from '@debrief/shared/service';
import { forgetHold } from '@debrief/shared/store';
import { createContext } from './context.ts';
import type { Lease } from '../worker/lease.ts';
import { executeRun } from './work.ts';
import type { ClaimedRun } from '../runner.ts';

/** Executes a run, and ends it by one fenced transition: until then, nothing that it did counts. */
export async function executeAndEnd(claimed: ClaimedRun, lease: Lease): Promise<void> {
  const { runner, task, run, expiredHold } = claimed;
  const { backend } = runner;
  const context = createContext(claimed, lease);
  const { workspace, checkpointer, log } = context;
  try {
    const result = await executeRun(context);
    const ended = await advance(backend, task, { type: 'run_ended', run: run.id, result });
    if (!ended || ended.refusal) log.warn('the run had lost its lease, so its result was dropped');
    await checkpointer.deleteUploadsOutside(ended?.task.checkpoint);

    const { ending } = result;
    if ('retry_at' in ending) backend.wake('fleet', {});
    else if (expiredHold && !('reason' in ending)) await forgetHold(backend.store, expiredHold);
  } finally {
    await workspace
      .remove()
      .catch((err: unknown) => log.warn({ err }, 'cannot remove the workspace'));
  }
}

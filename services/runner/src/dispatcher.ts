import { randomUUID } from 'node:crypto';
import { EventEmitter, once } from 'node:events';
import { advance } from '@debrief/shared/advance';
import { runJobSchema } from '@debrief/shared/queue/jobs';
import { findHold, forgetHold, isInForce } from '@debrief/shared/store/holds';
import type { Hold } from '@debrief/shared/task/replies';
import { type Job, WaitingError } from 'bullmq';
import type { AgentAdapter } from './agents/adapter.ts';
import { createContext } from './context.ts';
import { removeFolder } from './folder.ts';
import type { Halt } from './halt.ts';
import { Lease } from './lease.ts';
import { monotonicMs } from './processes/orders.ts';
import { executeRun } from './run.ts';
import type { ClaimedRun, Runner } from './runner.ts';

const HOLD_POLL_MS = 1000;

/** Turns jobs into runs: checks for a hold, claims the task, runs it, and commits its ending. */
export class Dispatcher {
  readonly #runner: Runner;
  readonly #leases = new Set<Lease>();
  readonly #active = new Set<Promise<unknown>>();
  readonly #holds = new EventEmitter().setMaxListeners(0);
  #closed = false;
  #halt: Halt | undefined;

  constructor(runner: Runner) {
    this.#runner = runner;
  }

  async process(adapter: AgentAdapter, job: Job<unknown>, token?: string): Promise<void> {
    const delivery = runJobSchema.safeParse(job.data).data;
    if (!delivery) return;
    const hold = await this.#findHold(adapter);
    if (this.#closed || (hold && isInForce(hold))) {
      // A runner on another account may take the job, while this slot sits out the hold.
      await job.moveToWait(token);
      await this.#sitOutHold(adapter);
      throw new WaitingError();
    }
    const running = this.#claimAndRun(adapter, delivery.task, delivery.delivery, hold);
    this.#active.add(running);
    await running.finally(() => this.#active.delete(running));
  }

  holdsChanged(): void {
    this.#holds.emit('changed');
  }

  /** Has the task's run look at once at whether it should stop. */
  recheck(task: string): void {
    for (const lease of this.#leases) if (lease.task === task) void lease.renew();
  }

  /** Claims nothing more. Resolves once the runs in progress have ended. */
  async close(): Promise<void> {
    this.#closed = true;
    this.holdsChanged();
    await Promise.allSettled(this.#active);
  }

  haltAll(halt: Halt): void {
    this.#halt = halt;
    for (const lease of this.#leases) lease.halt(halt);
  }

  async #claimAndRun(
    adapter: AgentAdapter,
    id: string,
    delivery: number,
    pastHold: Hold | undefined,
  ): Promise<void> {
    const runner = this.#runner;
    const { backend, settings } = runner;
    const claim = {
      id: randomUUID(),
      runner: settings.DEBRIEF_RUNNER_NAME,
      runner_id: runner.id,
      format: adapter.format,
      lease_ms: settings.DEBRIEF_LEASE_SECONDS * 1000,
    };
    const claimedAt = monotonicMs();
    const claimed = await advance(backend, id, { type: 'claimed', delivery, claim });
    if (!claimed?.task.run || claimed.refusal) return;

    const lease = new Lease(runner, id, claimed.task.run, claimedAt);
    this.#leases.add(lease);
    if (this.#halt) lease.halt(this.#halt);
    try {
      await runToEnd(
        { runner, adapter, task: claimed.task, run: claimed.task.run },
        lease,
        pastHold,
      );
    } finally {
      lease.release();
      this.#leases.delete(lease);
    }
  }

  #findHold({ type }: AgentAdapter): Promise<Hold | undefined> {
    const { backend, settings } = this.#runner;
    return findHold(backend.store, { account: settings.DEBRIEF_ACCOUNT, agent: type });
  }

  async #sitOutHold(adapter: AgentAdapter): Promise<void> {
    while (!this.#closed) {
      const hold = await this.#findHold(adapter);
      if (!hold || !isInForce(hold)) return;
      await once(this.#holds, 'changed', { signal: AbortSignal.timeout(HOLD_POLL_MS) }).catch(
        () => {},
      );
    }
  }
}

async function runToEnd(
  claimed: ClaimedRun,
  lease: Lease,
  pastHold: Hold | undefined,
): Promise<void> {
  const { backend } = claimed.runner;
  const context = createContext(claimed, lease);
  const { workspace, checkpointer, log } = context;
  try {
    const result = await executeRun(context);
    const ended = await advance(backend, claimed.task, {
      type: 'run_ended',
      run: claimed.run.id,
      result,
    });
    if (!ended || ended.refusal) log.warn('the run had lost its lease, so its result was dropped');
    await checkpointer.deleteUploadsOutside(ended?.task.checkpoint);

    const { ending } = result;
    if ('retry_at' in ending) backend.wake('fleet', {});
    else if (pastHold && !('reason' in ending)) await forgetHold(backend.store, pastHold);
  } finally {
    const removals = [workspace.path, workspace.scratch].map(removeFolder);
    await Promise.all(removals).catch((err: unknown) =>
      log.warn({ err }, 'cannot remove the workspace'),
    );
  }
}

import { randomUUID } from 'node:crypto';
import { EventEmitter, once } from 'node:events';
import { join } from 'node:path';
import { advance } from '@debrief/shared/service';
import { type RunJob, runJobSchema } from '@debrief/shared/queue';
import { findHold, isInForce } from '@debrief/shared/store';
import type { Hold } from '@debrief/shared/task';
import { type Job, WaitingError } from 'bullmq';
import type { AgentAdapter } from '../agents/adapter.ts';
import type { Halt } from '../run/halt.ts';
import { Lease } from './lease.ts';
import { monotonicMs } from '../processes/orders.ts';
import { executeAndEnd } from '../run/execute.ts';
import type { ClaimedRun, Runner } from '../runner.ts';

const HOLD_POLL_MS = 1000;
/** The share of a lease after which a claim that hangs lets other runners try. */
const CLAIM_PATIENCE = 1 / 6;

/** Turns jobs into runs, and keeps track of those in progress. */
export class Slots {
  readonly #runner: Runner;
  readonly #leaseMs: number;
  readonly #leases = new Set<Lease>();
  readonly #active = new Set<Promise<unknown>>();
  readonly #holds = new EventEmitter().setMaxListeners(0);
  #closed = false;
  #halt: Halt | undefined;

  constructor(runner: Runner) {
    this.#runner = runner;
    this.#leaseMs = runner.settings.DEBRIEF_LEASE_SECONDS * 1000;
  }

  /**
   * A runner that is held, closing or cut off from MongoDB hands the job back for another to take.
   * The slot stays taken meanwhile, so that it does not fetch the same job again.
   */
  async process(adapter: AgentAdapter, job: Job<unknown>, token?: string): Promise<void> {
    const delivery = runJobSchema.safeParse(job.data).data;
    if (!delivery) return;
    let handedBack: Promise<unknown> | undefined;
    const handBack = (): void => {
      // If Redis has lost the job, the sweep sends it again.
      handedBack ??= job.moveToWait(token).catch(() => {});
    };
    const patience = setTimeout(handBack, this.#leaseMs * CLAIM_PATIENCE);
    try {
      const hold = await this.#findHold(adapter);
      if (this.#closed || isInForce(hold)) {
        handBack();
        await this.#sitOutHold(adapter);
      } else {
        const claimed = this.#claim(adapter, delivery, hold).finally(() => clearTimeout(patience));
        await this.#track(claimed.then((run) => run && this.#run(run)));
      }
    } finally {
      clearTimeout(patience);
    }
    if (!handedBack) return;
    await handedBack;
    throw new WaitingError();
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

  async #claim(
    adapter: AgentAdapter,
    { task, delivery }: RunJob,
    expiredHold: Hold | undefined,
  ): Promise<ClaimedRun | undefined> {
    const runner = this.#runner;
    const claim = {
      id: randomUUID(),
      runner: runner.settings.DEBRIEF_RUNNER_NAME,
      runner_id: runner.id,
      format: adapter.format,
      lease_ms: this.#leaseMs,
    };
    const claimedAt = monotonicMs();
    const claimed = await advance(runner.backend, task, { type: 'claimed', delivery, claim });
    if (!claimed?.task.run || claimed.refusal) return undefined;
    const { run } = claimed.task;
    const folder = join(runner.folder, `${task}-${run.number}`);
    return { runner, adapter, task: claimed.task, run, folder, claimedAt, expiredHold };
  }

  async #run(claimed: ClaimedRun): Promise<void> {
    const lease = new Lease(claimed);
    this.#leases.add(lease);
    if (this.#halt) lease.halt(this.#halt);
    try {
      await executeAndEnd(claimed, lease);
    } finally {
      lease.release();
      this.#leases.delete(lease);
    }
  }

  async #track(work: Promise<unknown>): Promise<void> {
    this.#active.add(work);
    await work.finally(() => this.#active.delete(work));
  }

  #findHold({ type }: AgentAdapter): Promise<Hold | undefined> {
    const { backend, settings } = this.#runner;
    return findHold(backend.store, { account: settings.DEBRIEF_ACCOUNT, agent: type });
  }

  async #sitOutHold(adapter: AgentAdapter): Promise<void> {
    while (!this.#closed && isInForce(await this.#findHold(adapter))) {
      const signal = AbortSignal.timeout(HOLD_POLL_MS);
      await once(this.#holds, 'changed', { signal }).catch(() => {});
    }
  }
}

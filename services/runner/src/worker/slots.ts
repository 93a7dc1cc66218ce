import { EventEmitter, once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { runJobSchema } from '@debrief/shared/queue';
import { getTask, isInForce } from '@debrief/shared/store';
import { DelayedError, type Job, WaitingError } from 'bullmq';
import type { AgentAdapter } from '../agents/adapter.ts';
import type { Halt } from '../run/halt.ts';
import { executeRun } from '../run/execute.ts';
import type { Runner } from '../runner.ts';
import { type ClaimedRun, claimRun } from './claim.ts';
import { Lease } from './lease.ts';
import { agentHold, modelHold, obstacleReader, type Obstacles } from './obstacles.ts';

const HOLD_POLL_MS = 1000;
/** How soon a task whose model is held is looked at again, in case the hold has been lifted. */
const MODEL_HOLD_POLL_MS = 10_000;
const CLAIM_POLL_MS = 10;
/** A claim that hangs for this share of a lease, as when MongoDB is away, hands its job back. */
const CLAIM_TIMEOUT_SHARE = 1 / 6;

/** The queue that a job came from. */
export interface Source {
  adapter: AgentAdapter;
  /** It has only merge runs, which call no model, so no hold stops them. */
  merges: boolean;
  /** Lets the agent's other queues use the slot that this job took. */
  shareSlot(): Promise<void>;
}

/** The runner's slots: each takes a job from a queue, claims its task and executes the run. */
export class Slots {
  readonly #runner: Runner;
  readonly #leaseMs: number;
  readonly #readObstacles: () => Promise<Obstacles>;
  readonly #leases = new Set<Lease>();
  readonly #active = new Set<Promise<unknown>>();
  /** The jobs that may be past the look at the pause and the drain, and are not yet claimed. */
  readonly #claims = new Set<Job<unknown>>();
  readonly #holds = new EventEmitter().setMaxListeners(0);
  #closed = false;
  #halt: Halt | undefined;

  constructor(runner: Runner) {
    this.#runner = runner;
    this.#leaseMs = runner.settings.DEBRIEF_LEASE_SECONDS * 1000;
    this.#readObstacles = obstacleReader(runner);
  }

  /**
   * A runner that is held, paused, drained, closing, out of disk or cut off from MongoDB hands the
   * job back. Its queue's slot stays taken meanwhile, so that it does not fetch the same job again.
   */
  async process(source: Source, job: Job<unknown>, token?: string): Promise<void> {
    const { adapter } = source;
    const sent = runJobSchema.safeParse(job.data).data;
    if (!sent) return;
    let handedBack: Promise<unknown> | undefined;
    const handBack = (): void => {
      // If Redis has lost the job, the API's sweep adds it again.
      handedBack ??= job.moveToWait(token).catch(() => {});
    };
    const claimTimeout = setTimeout(handBack, this.#leaseMs * CLAIM_TIMEOUT_SHARE);
    this.#claims.add(job);
    const endClaim = (): void => {
      clearTimeout(claimTimeout);
      this.#claims.delete(job);
    };
    try {
      const { store } = this.#runner.backend;
      const [obstacles, task] = await Promise.all([
        this.#obstaclesTo(source),
        getTask(store, sent.task),
      ]);
      const onModel = task && modelHold(obstacles, task);
      const isModelHeld = isInForce(onModel, store.now());
      if (isModelHeld && !handedBack) {
        // Its queue also has tasks for the agent's other models, so this job steps aside.
        endClaim();
        await job.moveToDelayed(Date.now() + MODEL_HOLD_POLL_MS, token);
        throw new DelayedError();
      }
      if (isModelHeld || this.#mustWait(obstacles, adapter)) {
        endClaim();
        handBack();
        await source.shareSlot();
        await this.#waitForHoldToEnd(source);
      } else if (task) {
        const expiredHold = agentHold(obstacles, adapter.type) ?? onModel;
        const { delivery } = sent;
        const claimed = claimRun(this.#runner, adapter, { task, delivery, expiredHold }).finally(
          endClaim,
        );
        await this.#track(claimed.then((run) => run && this.#run(run)));
      }
    } finally {
      endClaim();
    }
    if (!handedBack) return;
    await handedBack;
    throw new WaitingError();
  }

  get closed(): boolean {
    return this.#closed;
  }

  /** Resolves once no claim is under way. */
  async claimsSettled(): Promise<void> {
    while (this.#claims.size > 0) await sleep(CLAIM_POLL_MS);
  }

  holdsChanged(): void {
    this.#holds.emit('changed');
  }

  /** Renews the lease of the task's run now, so that it learns at once of a cancel. */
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

  async #run(claimed: ClaimedRun): Promise<void> {
    const lease = new Lease(claimed);
    this.#leases.add(lease);
    if (this.#halt) lease.halt(this.#halt);
    try {
      await executeRun(claimed, lease);
    } finally {
      lease.release();
      this.#leases.delete(lease);
    }
  }

  async #track(work: Promise<unknown>): Promise<void> {
    this.#active.add(work);
    await work.finally(() => this.#active.delete(work));
  }

  async #obstaclesTo({ merges }: Source): Promise<Obstacles> {
    const obstacles = await this.#readObstacles();
    return merges ? { ...obstacles, holds: [] } : obstacles;
  }

  #mustWait(obstacles: Obstacles, { type }: AgentAdapter): boolean {
    const isHeld = isInForce(agentHold(obstacles, type), this.#runner.backend.store.now());
    return obstacles.standsStill || isHeld || this.#closed;
  }

  async #waitForHoldToEnd(source: Source): Promise<void> {
    while (!this.#closed && this.#mustWait(await this.#obstaclesTo(source), source.adapter)) {
      const signal = AbortSignal.timeout(HOLD_POLL_MS);
      await once(this.#holds, 'changed', { signal }).catch(() => {});
    }
  }
}

// What becomes of a job that has a slot: its task is claimed and run, or the job goes back.
import { EventEmitter, once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { runJobSchema } from '@debrief/shared/queue';
import { getTask, isInForce } from '@debrief/shared/store';
import type { AgentAdapter } from '../agents/adapter.ts';
import type { Runner } from '../runner.ts';
import type { ActiveRuns } from './active-runs.ts';
import { type ClaimedRun, claimRun } from './claim.ts';
import type { FetchedJob } from './fetched-job.ts';
import { agentHold, modelHold, obstacleReader, type Obstacles } from './obstacles.ts';
import type { Slot } from './slots.ts';

const OBSTACLE_POLL_MS = 1000;
/** How soon a task whose model is held is looked at again, in case the hold has been lifted. */
const MODEL_HOLD_POLL_MS = 10_000;
const CLAIM_POLL_MS = 10;
/** A claim that hangs for this share of a lease, as when MongoDB is away, hands its job back. */
const CLAIM_TIMEOUT_SHARE = 1 / 6;

/** What the jobs of one queue have in common. */
export interface QueueKind {
  adapter: AgentAdapter;
  /** It has only merge runs, which call no model, so no hold stops them. */
  merges: boolean;
}

export class Intake {
  readonly #runner: Runner;
  readonly #runs: ActiveRuns;
  readonly #readObstacles: () => Promise<Obstacles>;
  /** The jobs that may have been let through before a pause or a drain, and are not yet claimed. */
  readonly #claiming = new Set<FetchedJob>();
  /** Each resolves when its claim has failed, or its run has ended. */
  readonly #accepted = new Set<Promise<void>>();
  readonly #obstacles = new EventEmitter().setMaxListeners(0);
  #closed = false;

  constructor(runner: Runner, runs: ActiveRuns) {
    this.#runner = runner;
    this.#runs = runs;
    this.#readObstacles = obstacleReader(runner);
  }

  /** Resolves when the job's worker may fetch another. */
  async take(job: FetchedJob, queue: QueueKind, slot: Slot): Promise<void> {
    const sent = runJobSchema.safeParse(job.data).data;
    if (!sent) return;
    const { adapter } = queue;
    const { store } = this.#runner.backend;
    const endClaim = this.#beginClaim(job);
    try {
      const [obstacles, task] = await Promise.all([
        this.#obstaclesTo(queue),
        getTask(store, sent.task),
      ]);
      const onModel = task && modelHold(obstacles, task);
      if (isInForce(onModel, store.now())) {
        // The queue also has tasks for the agent's other models, which need not wait.
        endClaim();
        await job.postpone(MODEL_HOLD_POLL_MS);
      } else if (this.#mustWait(obstacles, adapter)) {
        endClaim();
        job.handBack();
        await slot.release();
        // If this returned now, the worker would fetch the same job again, over and over.
        await this.#waitForObstaclesToClear(queue);
      } else if (task) {
        const expiredHold = agentHold(obstacles, adapter.type) ?? onModel;
        const wanted = { task, delivery: sent.delivery, expiredHold };
        await this.#runIfClaimed(claimRun(this.#runner, adapter, wanted).finally(endClaim));
      }
    } finally {
      endClaim();
    }
  }

  get closed(): boolean {
    return this.#closed;
  }

  /** Resolves once no claim is under way. */
  async claimsSettled(): Promise<void> {
    while (this.#claiming.size > 0) await sleep(CLAIM_POLL_MS);
  }

  obstaclesChanged(): void {
    this.#obstacles.emit('changed');
  }

  /** Claims nothing more. Resolves once the runs in progress have ended. */
  async close(): Promise<void> {
    this.#closed = true;
    this.obstaclesChanged();
    await Promise.allSettled(this.#accepted);
  }

  /** Returns the function that ends the claim, which may be called more than once. */
  #beginClaim(job: FetchedJob): () => void {
    const leaseMs = this.#runner.settings.DEBRIEF_LEASE_SECONDS * 1000;
    const timeout = setTimeout(() => job.handBack(), leaseMs * CLAIM_TIMEOUT_SHARE);
    this.#claiming.add(job);
    return () => {
      clearTimeout(timeout);
      this.#claiming.delete(job);
    };
  }

  async #runIfClaimed(claim: Promise<ClaimedRun | undefined>): Promise<void> {
    const ended = claim.then((claimed) => claimed && this.#runs.execute(claimed));
    this.#accepted.add(ended);
    await ended.finally(() => this.#accepted.delete(ended));
  }

  async #obstaclesTo({ merges }: QueueKind): Promise<Obstacles> {
    const obstacles = await this.#readObstacles();
    return merges ? { ...obstacles, holds: [] } : obstacles;
  }

  /** The runner is paused, drained, out of disk or closing, or the agent is held. */
  #mustWait(obstacles: Obstacles, { type }: AgentAdapter): boolean {
    const isHeld = isInForce(agentHold(obstacles, type), this.#runner.backend.store.now());
    return obstacles.standsStill || isHeld || this.#closed;
  }

  async #waitForObstaclesToClear(queue: QueueKind): Promise<void> {
    while (!this.#closed && this.#mustWait(await this.#obstaclesTo(queue), queue.adapter)) {
      const signal = AbortSignal.timeout(OBSTACLE_POLL_MS);
      await once(this.#obstacles, 'changed', { signal }).catch(() => {});
    }
  }
}

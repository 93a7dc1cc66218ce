import { messageOf } from '@debrief/shared/util';
import { renewLease } from '@debrief/shared/store';
import type { Progress, RunRecord } from '@debrief/shared/task';
import { Halt } from '../run/halt.ts';
import { monotonicMs } from '../processes/orders.ts';
import type { Runner } from '../runner.ts';
import type { ClaimedRun } from './claim.ts';

const RENEWALS_PER_LEASE = 6;
/** Unless renewed, the run is killed at this share of its lease, before another runner may start. */
const SAFE_SHARE = 0.9;
/** How long a halted run may take to save its work. */
export const SAVE_MS = 50_000;

/** Keeps a run's lease, and carries whatever halts the run in one signal. */
export class Lease {
  readonly task: string;
  /** Stored with each renewal, so that keeping it current costs no write of its own. */
  readonly progress: Progress = { phase: 'restore' };
  readonly #run: RunRecord;
  readonly #runner: Runner;
  readonly #halted = new AbortController();
  readonly #saving = new AbortController();
  readonly #renewals: NodeJS.Timeout;
  #deadline = Number.POSITIVE_INFINITY;
  #released = false;
  #lost = false;
  #saveTimer: NodeJS.Timeout | undefined;

  constructor({ runner, task, run, claimedAt }: ClaimedRun) {
    this.task = task.id;
    this.#run = run;
    this.#runner = runner;
    this.#extend(claimedAt);
    this.#renewals = setInterval(() => void this.renew(), run.lease_ms / RENEWALS_PER_LEASE);
  }

  /** Aborts, with a `Halt`, when the work must stop. The run may still save what it has. */
  get signal(): AbortSignal {
    return this.#halted.signal;
  }

  /** Aborts when saving must stop too: a while after a halt, or as soon as the lease is lost. */
  get saving(): AbortSignal {
    return this.#saving.signal;
  }

  /** The task is no longer this run's. */
  get lost(): boolean {
    return this.#lost;
  }

  /** What halted the run. The watchdog may have killed its processes before any timer here fired. */
  get halted(): Halt | undefined {
    this.checkDeadline();
    return this.signal.reason instanceof Halt ? this.signal.reason : undefined;
  }

  /** The first reason given is the one that counts. */
  halt(halt: Halt): void {
    this.#halted.abort(halt);
    // While MongoDB is away nothing can be saved, however long that lasts.
    if (halt.ending.reason === 'store_outage') return;
    this.#saveTimer ??= setTimeout(() => this.#saving.abort(halt), SAVE_MS);
  }

  /** Also learns whether a person has cancelled or interrupted the run. */
  async renew(): Promise<void> {
    this.checkDeadline();
    const { store, log } = this.#runner.backend;
    const sentAt = monotonicMs();
    try {
      const run = await renewLease(store, this.task, this.#run.id, this.progress);
      if (this.#released) return;
      if (!run) return this.lose();
      this.#extend(sentAt);
      if (run.stop) this.halt(new Halt('incomplete', run.stop, `A person ${run.stop} the run.`));
    } catch (error) {
      log.warn(
        { task: this.task, run: this.#run.number, cause: messageOf(error) },
        'cannot renew the lease',
      );
    }
  }

  lose(): void {
    const halt = new Halt('incomplete', 'runner_lost', 'The run lost its lease.');
    this.halt(halt);
    this.#lost = true;
    this.#saving.abort(halt);
  }

  release(): void {
    this.#released = true;
    clearInterval(this.#renewals);
    clearTimeout(this.#saveTimer);
    this.#runner.watchdog.forget(this.#run.id);
  }

  #extend(from: number): void {
    this.checkDeadline();
    const deadline = Math.round(from + this.#run.lease_ms * SAFE_SHARE);
    // Renewals may come back out of order.
    if (Number.isFinite(this.#deadline) && deadline <= this.#deadline) return;
    this.#deadline = deadline;
    this.#runner.watchdog.watch({ run: this.#run.id, deadline });
  }

  /** Halts the run if its time is up. After a laptop's sleep, say, code resumes before timers fire. */
  checkDeadline(): void {
    if (monotonicMs() < this.#deadline) return;
    this.halt(
      new Halt(
        'incomplete',
        'store_outage',
        'The runner could not renew its lease in time, and stopped the agent.',
      ),
    );
  }
}

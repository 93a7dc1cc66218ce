import { executeRun } from '../run/execute.ts';
import type { Halt } from '../run/halt.ts';
import type { ClaimedRun } from './claim.ts';
import { Lease } from './lease.ts';

/** The runs in progress on this runner, each under its lease. */
export class ActiveRuns {
  readonly #leases = new Set<Lease>();
  #halt: Halt | undefined;

  async execute(claimed: ClaimedRun): Promise<void> {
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

  /** Renews the lease of the task's run now, so that it learns at once of a cancel. */
  recheck(task: string): void {
    for (const lease of this.#leases) if (lease.task === task) void lease.renew();
  }

  /** Also halts any run whose claim is still under way, as soon as it starts. */
  haltAll(halt: Halt): void {
    this.#halt = halt;
    for (const lease of this.#leases) lease.halt(halt);
  }
}

import type { Queues } from '@debrief/shared/queue';

/** How long a slot is kept for a queue. Another runner may have taken the job that it was kept for. */
const RESERVATION_MS = 250;

export interface Slot {
  /** Lets any of the agent's queues use it. It may be called more than once. */
  release(): Promise<void>;
}

/**
 * The slots of one agent type, which all of its queues share. BullMQ limits each queue by itself,
 * so with a second queue a runner would otherwise do twice as much at once.
 */
export class Slots {
  readonly #queues: Queues;
  #free: number;
  readonly #reservations = new Set<{ queue: string }>();
  /** The queues that fetched a job while every slot was taken, and handed it back. */
  readonly #waiters = new Set<{ queue: string; wake: () => void }>();

  constructor(count: number, queues: Queues) {
    this.#free = count;
    this.#queues = queues;
  }

  /** Nothing, if every slot is in use or kept for another queue. */
  take(queue: string): Slot | undefined {
    const reservation = [...this.#reservations].find((kept) => kept.queue === queue);
    if (reservation) this.#reservations.delete(reservation);
    else if (this.#free > 0) this.#free -= 1;
    else return undefined;
    let released: Promise<void> | undefined;
    return { release: () => (released ??= this.#passOn(queue)) };
  }

  /** Resolves when `queue` should fetch again. */
  waitForTurn(queue: string): Promise<void> {
    return new Promise((wake) => this.#waiters.add({ queue, wake }));
  }

  wakeAll(): void {
    for (const { wake } of this.#waiters) wake();
    this.#waiters.clear();
  }

  /** Passes the slot to the queue whose first job is the most urgent, or else the oldest. */
  async #passOn(from: string): Promise<void> {
    const rivals = new Set([from, ...[...this.#waiters].map(({ queue }) => queue)]);
    const queue = this.#waiters.size > 0 ? await this.#firstInLine([...rivals]) : undefined;
    if (!queue) return this.#freeOne();

    const reservation = { queue };
    this.#reservations.add(reservation);
    setTimeout(() => this.#reservations.delete(reservation) && this.#freeOne(), RESERVATION_MS);
    // The queue that gave up the slot fetches its next job without being woken.
    const waiter = [...this.#waiters].find((waiting) => waiting.queue === queue);
    if (!waiter || queue === from) return;
    this.#waiters.delete(waiter);
    waiter.wake();
  }

  #freeOne(): void {
    this.#free += 1;
    this.wakeAll();
  }

  async #firstInLine(names: string[]): Promise<string | undefined> {
    // While Redis is away there is nothing to choose from.
    const heads = await Promise.all(
      names.map((name) => this.#queues.get(name).getJobs('prioritized', 0, 0, true)),
    ).catch(() => []);
    const [first] = heads
      .flat()
      .filter((job) => job !== undefined)
      .toSorted((a, b) => a.priority - b.priority || a.timestamp - b.timestamp);
    return first?.queueName;
  }
}

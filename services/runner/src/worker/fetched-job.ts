import { DelayedError, type Job, WaitingError } from 'bullmq';

/** A job that a worker has fetched, and the ways to return it to its queue without doing it. */
export class FetchedJob {
  readonly #job: Job<unknown>;
  readonly #token: string | undefined;
  #handedBack: Promise<unknown> | undefined;

  constructor(job: Job<unknown>, token: string | undefined) {
    this.#job = job;
    this.#token = token;
  }

  get data(): unknown {
    return this.#job.data;
  }

  /** Lets another runner fetch it at once. If Redis has lost the job, the API's sweep adds it again. */
  handBack(): void {
    this.#handedBack ??= this.#job.moveToWait(this.#token).catch(() => {});
  }

  /** Lets the jobs behind it go first. It throws the error by which BullMQ learns of that. */
  async postpone(ms: number): Promise<void> {
    if (this.#handedBack) return;
    await this.#job.moveToDelayed(Date.now() + ms, this.#token);
    throw new DelayedError();
  }

  /** Comes last. For a job that was handed back it throws, or BullMQ would mark the job completed. */
  async finish(): Promise<void> {
    if (!this.#handedBack) return;
    await this.#handedBack;
    throw new WaitingError();
  }
}

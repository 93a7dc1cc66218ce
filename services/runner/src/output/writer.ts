import { messageOf } from '@debrief/shared/util';
import type { Chunk, OutputStream } from '@debrief/shared/store';
import { formatBytes, LIMITS } from '@debrief/shared/task';
import { Halt } from '../run/halt.ts';

const CHUNK_BYTES = 256 * 1024;
const BACKLOG_BYTES = 8 * CHUNK_BYTES;
/** Long enough to gather a burst of lines, and too short for a follower to notice. */
const GATHER_MS = 20;
const NEWLINE = 10;

/** Stores a run's output as numbered chunks, one at a time and in order. */
export class OutputWriter {
  /** Resolves to false when the output has been sealed. */
  readonly #store: (chunk: Chunk) => Promise<boolean>;
  readonly #halt: (halt: Halt) => void;
  /** In order of first arrival. */
  readonly #backlog = new Map<OutputStream, Buffer[]>();
  /** For each stream in the middle of a line, the chunk in which that line began. */
  readonly #openLines = new Map<OutputStream, number>();
  #backlogBytes = 0;
  #acceptedBytes = 0;
  #stored = 0;
  #open = true;
  #fault: Halt | undefined;
  #timer: NodeJS.Timeout | undefined;
  #flushing: Promise<void> | undefined;

  constructor(store: (chunk: Chunk) => Promise<boolean>, halt: (halt: Halt) => void) {
    this.#store = store;
    this.#halt = halt;
  }

  /** Returns a promise when the store has fallen behind: the caller should pause until then. */
  write(stream: OutputStream, bytes: Buffer): Promise<void> | undefined {
    if (!this.#open || bytes.length === 0) return undefined;
    const accepted = bytes.subarray(0, LIMITS.output - this.#acceptedBytes);
    const waiting = this.#backlog.get(stream) ?? [];
    waiting.push(accepted);
    this.#backlog.set(stream, waiting);
    this.#acceptedBytes += accepted.length;
    this.#backlogBytes += accepted.length;
    if (accepted.length < bytes.length) {
      const error = `The run's output is over the limit of ${formatBytes(LIMITS.output)}. Have the agent print less.`;
      this.#refuseMore(new Halt('failed', 'output_limit', error));
    }

    if (this.#backlogBytes >= CHUNK_BYTES) void this.#flush();
    else this.#timer ??= setTimeout(() => void this.#flush(), GATHER_MS);
    return this.#backlogBytes >= BACKLOG_BYTES ? this.#flushing : undefined;
  }

  /** Stores what is left, and returns the number of chunks, with the reason if any was refused. */
  async close(): Promise<{ chunks: number; fault?: Halt }> {
    this.#open = false;
    while (this.#flushing || this.#backlog.size > 0) await this.#flush();
    clearTimeout(this.#timer);
    return { chunks: this.#stored, fault: this.#fault };
  }

  #flush(): Promise<void> {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    this.#flushing ??= this.#storeBacklog()
      .catch((error: unknown) => {
        this.#backlog.clear();
        const cause = `The output could not be stored: ${messageOf(error)}`;
        this.#refuseMore(error instanceof Halt ? error : new Halt('failed', 'workspace', cause));
      })
      .finally(() => {
        this.#flushing = undefined;
        if (this.#backlog.size > 0) void this.#flush();
      });
    return this.#flushing;
  }

  async #storeBacklog(): Promise<void> {
    const batches = [...this.#backlog];
    this.#backlog.clear();
    this.#backlogBytes = 0;
    for (const [stream, parts] of batches) {
      const bytes = Buffer.concat(parts);
      for (let start = 0; start < bytes.length; start += CHUNK_BYTES) {
        await this.#storeChunk(stream, bytes.subarray(start, start + CHUNK_BYTES));
      }
    }
  }

  async #storeChunk(stream: OutputStream, data: Buffer): Promise<void> {
    const number = this.#stored;
    const replay_from = Math.min(number, ...this.#openLines.values());
    if (!(await this.#store({ number, stream, data, replay_from }))) {
      throw new Halt(
        'incomplete',
        'store_outage',
        'The run was given up for lost while it could not reach MongoDB.',
      );
    }
    this.#stored += 1;
    if (data.at(-1) === NEWLINE) this.#openLines.delete(stream);
    else if (data.includes(NEWLINE) || !this.#openLines.has(stream))
      this.#openLines.set(stream, number);
  }

  #refuseMore(halt: Halt): void {
    this.#open = false;
    this.#fault ??= halt;
    this.#halt(halt);
  }
}

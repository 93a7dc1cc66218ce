// A runner whose disk is full fails each run at once, and so would take, and fail, most of the
// queue. It stands down instead, until it can write again.
import { randomUUID } from 'node:crypto';
import { EventEmitter } from 'node:events';
import { statfsSync } from 'node:fs';
import { mkdir, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Logger } from '@debrief/shared/service';
import { type Failure, formatBytes, type Reason } from '@debrief/shared/task';

const LEAST_FREE_BYTES = 8 * 1024 * 1024;
const DISK_ERROR = /ENOSPC|EDQUOT|No space left on device|Disk quota exceeded/;
/** The failures that a bad disk can cause. */
const SUSPECT = new Set<Reason>(['workspace', 'setup', 'agent_error']);
const ADVICE = 'Free some space under its DEBRIEF_HOME, or mend that folder.';

export class Disk extends EventEmitter<{ changed: [] }> {
  readonly #folder: string;
  readonly #restMs: number;
  readonly #log: Logger;
  #problem: string | undefined;
  #restUntil = 0;

  constructor(folder: string, restMs: number, log: Logger) {
    super();
    this.#folder = folder;
    this.#restMs = restMs;
    this.#log = log;
  }

  /** Why the runner takes no work, as of the last check. */
  get problem(): string | undefined {
    return this.#problem;
  }

  /** Cheap enough for every claim: while all is well it writes nothing, and leaves that to `check`. */
  async works(): Promise<boolean> {
    try {
      if (this.#problem === undefined && !isFull(this.#folder)) return true;
    } catch {
      // The check makes a missing folder again, or says why it cannot.
    }
    return (await this.check()) === undefined;
  }

  async check(): Promise<string | undefined> {
    const found = await probe(this.#folder);
    if (performance.now() >= this.#restUntil) this.#note(found);
    return this.#problem;
  }

  /**
   * The problem, if the disk is to blame for this failure. The runner then rests: deleting the
   * run's workspace frees enough to pass a check, but not enough for the next clone.
   */
  async blame({ reason, error }: Failure): Promise<string | undefined> {
    if (!SUSPECT.has(reason)) return undefined;
    const ranOut = reason === 'workspace' && DISK_ERROR.test(error);
    const found = ranOut ? `Its disk filled up during a run. ${ADVICE}` : await probe(this.#folder);
    if (!found) return undefined;
    this.#restUntil = performance.now() + this.#restMs;
    this.#note(found);
    return found;
  }

  #note(problem: string | undefined): void {
    if (problem === this.#problem) return;
    this.#problem = problem;
    if (problem) this.#log.error({ cause: problem, folder: this.#folder }, 'standing down');
    else this.#log.info('taking work again');
    this.emit('changed');
  }
}

/** Its words stay the same while the problem does, since they are copied to every waiting task. */
async function probe(folder: string): Promise<string | undefined> {
  const path = join(folder, `probe-${randomUUID()}`);
  try {
    // Someone who frees space may well delete the folder itself.
    await mkdir(folder, { recursive: true, mode: 0o700 });
    if (isFull(folder)) {
      return `Its disk is full, with less than ${formatBytes(LEAST_FREE_BYTES)} free. ${ADVICE}`;
    }
    // Only a write finds a quota, a lack of inodes, or a disk that has turned read-only.
    await writeFile(path, 'x').finally(() => rm(path, { force: true }));
    return undefined;
  } catch (error) {
    return `It cannot write to its disk (${(error as NodeJS.ErrnoException).code}). ${ADVICE}`;
  }
}

export function isFull(folder: string, leastFreeBytes = LEAST_FREE_BYTES): boolean {
  const { bavail, blocks, bsize } = statfsSync(folder);
  // Some network file systems report no size at all.
  return blocks > 0 && bavail * bsize < leastFreeBytes;
}

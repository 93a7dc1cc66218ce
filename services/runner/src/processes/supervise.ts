import type { Readable, Writable } from 'node:stream';
import { finished } from 'node:stream/promises';
import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import { Masker } from '../output/mask.ts';
import type { Exit, LongCommand } from './place.ts';

/** From SIGTERM to SIGKILL: time for a CLI to save its conversation. */
const TERM_GRACE_MS = 2000;
/** How long the pipes may stay open after the exit, held by something that could not be found. */
const PIPE_GRACE_MS = 500;
const TAIL_BYTES = 16 * 1024;

/** A process on the host or in a sandbox. */
export interface Started {
  stdin: Writable;
  stdout: Readable;
  stderr: Readable;
  /** Its exit code, once what it left running has been dealt with. Rejects if it never ran. */
  exited: Promise<number>;
  /** Signals its whole group. */
  signal(signal: NodeJS.Signals): void;
}

/** Runs a process to its end. Rejects if it cannot be started. */
export async function supervise(job: LongCommand, start: () => Promise<Started>): Promise<Exit> {
  job.checkDeadline();
  job.signal.throwIfAborted();
  const child = await start();

  // If the lease ran out just before the spawn, the watchdog has missed this process. It then gets
  // no prompt, so that it cannot work beside the run that takes over.
  job.checkDeadline();
  // An agent need not read its prompt.
  child.stdin.on('error', () => {}).end(job.signal.aborted ? undefined : job.stdin);
  const tails = { stderr: new Tail(), output: new Tail() };
  const pipes = [child.stdout, child.stderr];
  const closed = Promise.allSettled(pipes.map((pipe) => finished(pipe, { writable: false })));
  const pumps = (['stdout', 'stderr'] as const).map((stream) =>
    pump(child[stream], job.secrets, (bytes) => {
      tails.output.add(bytes);
      if (stream === 'stderr') tails.stderr.add(bytes);
      return job.onOutput(stream, bytes);
    }),
  );

  const code = await waitForExit(child, job.signal);
  for (const { drain } of pumps) drain();
  await Promise.race([
    closed,
    sleep(PIPE_GRACE_MS, undefined, { ref: false }).then(() => nextTurn()),
  ]);
  if (!job.keepChildren) for (const pipe of [child.stdin, ...pipes]) pipe.destroy();
  for (const { flush } of pumps) flush();
  return { code, stderr: tails.stderr.text(), output: tails.output.text() };
}

export async function waitForExit(child: Started, signal: AbortSignal): Promise<number> {
  let escalation: NodeJS.Timeout | undefined;
  const terminate = (): void => {
    child.signal('SIGTERM');
    escalation = setTimeout(() => child.signal('SIGKILL'), TERM_GRACE_MS);
  };
  if (signal.aborted) terminate();
  else signal.addEventListener('abort', terminate);
  try {
    return await child.exited;
  } finally {
    signal.removeEventListener('abort', terminate);
    clearTimeout(escalation);
  }
}

interface Pump {
  /**
   * Stops pausing the pipe. After the exit, what it still holds must be read within
   * `PIPE_GRACE_MS`.
   */
  drain: () => void;
  /** Writes out the last bytes that the masker holds back. */
  flush: () => void;
}

function pump(
  pipe: Readable,
  secrets: string[],
  sink: (bytes: Buffer) => Promise<void> | undefined,
): Pump {
  const masker = new Masker(secrets);
  let draining = false;
  pipe.on('data', (bytes: Buffer) => {
    const caughtUp = sink(masker.push(bytes));
    if (!caughtUp || draining) return;
    pipe.pause();
    void caughtUp.then(() => pipe.resume());
  });
  return {
    drain() {
      draining = true;
      pipe.resume();
    },
    flush() {
      draining = false;
      void sink(masker.end());
    },
  };
}

class Tail {
  #bytes: Buffer = Buffer.alloc(0);

  add(bytes: Buffer): void {
    const joined = bytes.length >= TAIL_BYTES ? bytes : Buffer.concat([this.#bytes, bytes]);
    this.#bytes = joined.subarray(-TAIL_BYTES);
  }

  text(): string {
    // The cut may have fallen inside a character.
    return this.#bytes.toString().replace(/^\uFFFD+/, '');
  }
}

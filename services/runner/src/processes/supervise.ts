import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { constants } from 'node:os';
import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import type { OutputStream } from '@debrief/shared/store';
import { Masker } from '../output/mask.ts';
import { MARK_VARIABLE, withMarkNumber } from './mark.ts';
import type { Exit, LongCommand } from './place.ts';
import { type ProcessFilter, reap, sendSignal } from './reap.ts';

/** From SIGTERM to SIGKILL: time for a CLI to save its conversation. */
const TERM_GRACE_MS = 2000;
/** How long the pipes may stay open after the exit, held by something that could not be found. */
const PIPE_GRACE_MS = 500;
/** Process ids cannot wrap around this soon, so a short command's children all have higher ids. */
const YOUNG_MS = 2000;
const TAIL_BYTES = 16 * 1024;

/** Runs a process to its end, then kills what `leftovers` matches. Rejects if it cannot be started. */
export async function supervise(job: LongCommand, leftovers: ProcessFilter): Promise<Exit> {
  job.checkDeadline();
  job.signal.throwIfAborted();
  const startedAt = performance.now();
  const [program, ...args] = withMarkNumber(job, leftovers.mark);
  const child = spawn(program, args, {
    cwd: job.cwd,
    env: { ...job.env, [MARK_VARIABLE]: leftovers.mark },
    detached: true,
  });
  const { pid } = child;
  if (pid === undefined) throw (await once(child, 'error'))[0];

  // If the lease ran out just before the spawn, the watchdog has missed this process. It then gets
  // no prompt, so that it cannot work beside the run that takes over.
  job.checkDeadline();
  // An agent need not read its prompt.
  child.stdin.on('error', () => {}).end(job.signal.aborted ? undefined : job.stdin);
  const tails = { stderr: new Tail(), output: new Tail() };
  const closed = new Promise((resolve) => child.once('close', resolve));
  const flushes = (['stdout', 'stderr'] as const).map((stream) =>
    pump(child, stream, job.secrets, (bytes) => {
      tails.output.add(bytes);
      if (stream === 'stderr') tails.stderr.add(bytes);
      return job.onOutput(stream, bytes);
    }),
  );

  const code = await waitForExit(child, pid, job.signal);
  if (!job.keepChildren) {
    const fromPid = performance.now() - startedAt < YOUNG_MS ? pid : undefined;
    await reap({ ...leftovers, fromPid });
    sendSignal(-pid, 'SIGKILL');
  }
  await Promise.race([
    closed,
    sleep(PIPE_GRACE_MS, undefined, { ref: false }).then(() => nextTurn()),
  ]);
  if (!job.keepChildren) for (const pipe of child.stdio) pipe?.destroy();
  for (const flush of flushes) flush();
  return { code, stderr: tails.stderr.text(), output: tails.output.text() };
}

async function waitForExit(child: ChildProcess, pid: number, signal: AbortSignal): Promise<number> {
  let escalation: NodeJS.Timeout | undefined;
  const terminate = (): void => {
    sendSignal(-pid, 'SIGTERM');
    escalation = setTimeout(() => sendSignal(-pid, 'SIGKILL'), TERM_GRACE_MS);
  };
  if (signal.aborted) terminate();
  else signal.addEventListener('abort', terminate);
  await once(child, 'exit');
  signal.removeEventListener('abort', terminate);
  clearTimeout(escalation);
  return child.exitCode ?? 128 + constants.signals[child.signalCode ?? 'SIGKILL'];
}

/** Returns the function that writes out the last bytes that the masker holds back. */
function pump(
  child: ChildProcess,
  stream: OutputStream,
  secrets: string[],
  sink: (bytes: Buffer) => Promise<void> | undefined,
): () => void {
  const masker = new Masker(secrets);
  const pipe = child[stream];
  let draining = false;
  // All that is left at the exit is what the pipe holds, and it must be read within the grace.
  child.once('exit', () => {
    draining = true;
  });
  pipe?.on('data', (bytes: Buffer) => {
    const caughtUp = sink(masker.push(bytes));
    if (!caughtUp || draining) return;
    pipe.pause();
    void caughtUp.then(() => pipe.resume());
  });
  return () => {
    draining = false;
    void sink(masker.end());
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

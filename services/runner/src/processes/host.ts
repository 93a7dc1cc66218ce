import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { constants } from 'node:os';
import type { Env } from '@debrief/shared/settings';
import { collect } from './collect.ts';
import { MARK_VARIABLE, withMarkNumber } from './mark.ts';
import type { Captured, Exit, LongCommand, Place, ShortCommand } from './place.ts';
import { reap, sendSignal } from './reap.ts';
import { type Started, supervise } from './supervise.ts';

/** Process ids cannot wrap around this soon, so a short command's children all have higher ids. */
const YOUNG_MS = 2000;

/** Runs one run's commands directly on this machine, marking each process so that it can be found. */
export class Host implements Place {
  readonly #run: string;

  constructor(runId: string) {
    this.#run = runId;
  }

  supervise(command: LongCommand): Promise<Exit> {
    return supervise(command, () => startMarked(command, `${this.#run}/${command.phase}`));
  }

  variables(): Env {
    return {};
  }

  /** There is nothing to fetch: on the host, the agent writes straight to the adapter's folder. */
  fetchAgentFiles(): void {}

  capture(command: ShortCommand): Promise<Captured> {
    return capture({ ...command, env: { ...command.env, [MARK_VARIABLE]: `${this.#run}/tool` } });
  }

  /** Marks match by prefix, so the run's id alone finds the processes of all its phases. */
  endProcesses(): Promise<void> {
    return reap({ mark: this.#run });
  }
}

/** Runs a short command on this machine. One that belongs to a run goes through its `Place`. */
export function capture(command: ShortCommand): Promise<Captured> {
  return collect(command, () => start(command));
}

/** Unless it is to keep its children, they are ended before it counts as exited. */
async function startMarked(command: LongCommand, mark: string): Promise<Started> {
  const startedAt = performance.now();
  const env = { ...command.env, [MARK_VARIABLE]: mark };
  const child = await start({ argv: withMarkNumber(command, mark), cwd: command.cwd, env });
  if (command.keepChildren) return child;

  const exited = child.exited.then(async (code) => {
    await reap({ mark, fromPid: performance.now() - startedAt < YOUNG_MS ? child.pid : undefined });
    child.signal('SIGKILL');
    return code;
  });
  return { ...child, exited };
}

async function start({
  argv: [program, ...args],
  cwd,
  env,
}: Pick<ShortCommand, 'argv' | 'cwd' | 'env'>): Promise<Started & { pid: number }> {
  // In a session of its own it has no terminal, so ssh cannot prompt.
  const child = spawn(program, args, { cwd, env, detached: true });
  const { pid, stdin, stdout, stderr } = child;
  if (pid === undefined) throw (await once(child, 'error'))[0];
  const exited = once(child, 'exit').then(
    () => child.exitCode ?? 128 + constants.signals[child.signalCode ?? 'SIGKILL'],
  );
  return { pid, stdin, stdout, stderr, exited, signal: (signal) => void sendSignal(-pid, signal) };
}

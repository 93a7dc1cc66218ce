import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { constants } from 'node:os';
import type { Env } from '@debrief/shared/settings';
import { execa } from 'execa';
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
    return supervise(command, () => start(command, `${this.#run}/${command.phase}`));
  }

  variables(): Env {
    return {};
  }

  /** Here the agent writes to the adapter's folder itself. */
  fetchAgentFiles(): void {}

  capture(command: ShortCommand): Promise<Captured> {
    return capture({ ...command, env: { ...command.env, [MARK_VARIABLE]: `${this.#run}/tool` } });
  }

  /** Marks match by prefix, so the run's id alone finds the processes of all its phases. */
  endProcesses(): Promise<void> {
    return reap({ mark: this.#run });
  }
}

async function start(command: LongCommand, mark: string): Promise<Started> {
  const startedAt = performance.now();
  const [program, ...args] = withMarkNumber(command, mark);
  const env = { ...command.env, [MARK_VARIABLE]: mark };
  const child = spawn(program, args, { cwd: command.cwd, env, detached: true });
  const { pid, stdin, stdout, stderr } = child;
  if (pid === undefined) throw (await once(child, 'error'))[0];

  const exited = once(child, 'exit').then(async () => {
    if (!command.keepChildren) {
      await reap({ mark, fromPid: performance.now() - startedAt < YOUNG_MS ? pid : undefined });
      sendSignal(-pid, 'SIGKILL');
    }
    return child.exitCode ?? 128 + constants.signals[child.signalCode ?? 'SIGKILL'];
  });
  return { stdin, stdout, stderr, exited, signal: (signal) => void sendSignal(-pid, signal) };
}

/** Runs a short command on this machine. One that belongs to a run goes through its `Place`. */
export async function capture(command: ShortCommand): Promise<Captured> {
  const { argv, cwd, env, stdin, appendTo, signal } = command;
  const [program, ...args] = argv;
  const result = await execa(program, args, {
    cwd,
    env,
    extendEnv: false,
    input: stdin ?? '',
    stdout: appendTo ? { file: appendTo, append: true } : 'pipe',
    buffer: { stdout: !appendTo },
    // With no terminal, ssh cannot prompt.
    detached: true,
    cancelSignal: signal,
    reject: false,
  });
  const stderr = result.stderr || (result.failed ? (result.originalMessage ?? '') : '');
  return { ok: !result.failed, stdout: String(result.stdout ?? ''), stderr };
}

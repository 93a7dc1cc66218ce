import { execa } from 'execa';
import { MARK_VARIABLE } from './mark.ts';
import type { Captured, Exit, LongCommand, Place, ShortCommand } from './place.ts';
import { reap } from './reap.ts';
import { supervise } from './supervise.ts';

/** Runs one run's commands directly on this machine, marking each process so that it can be found. */
export class Host implements Place {
  readonly #run: string;

  constructor(runId: string) {
    this.#run = runId;
  }

  supervise(command: LongCommand): Promise<Exit> {
    return supervise(command, { mark: `${this.#run}/${command.phase}` });
  }

  capture(command: ShortCommand): Promise<Captured> {
    return capture({ ...command, env: { ...command.env, [MARK_VARIABLE]: `${this.#run}/tool` } });
  }

  /** Marks match by prefix, so the run's id alone finds the processes of all its phases. */
  endProcesses(): Promise<void> {
    return reap({ mark: this.#run });
  }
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

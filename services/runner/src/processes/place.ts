// Where a run's commands execute. Everything that touches a workspace goes through a `Place`: the
// setup, the agent, the check, and git commands that read the agent's `.git`.
import type { Env } from '@debrief/shared/settings';
import type { OutputStream } from '@debrief/shared/store';

export interface Place {
  /** Runs a long command, streaming its output. Rejects only if it cannot be started. */
  supervise(command: LongCommand): Promise<Exit>;
  /** Runs a short command of Debrief's own, such as git, and collects its output. */
  capture(command: ShortCommand): Promise<Captured>;
  /** What commands here need in their environment, such as where their CLI's settings are. */
  variables(): Env;
  /** Call it before reading what the agent has written to the adapter's folder. */
  fetchAgentFiles(): void;
  /** Ends every process that the run still has here. */
  endProcesses(): Promise<void>;
}

export type Argv = [program: string, ...args: string[]];

export interface LongCommand {
  phase: 'setup' | 'agent' | 'verify';
  argv: Argv;
  cwd: string;
  env: Env;
  stdin?: string;
  /** Values to mask in its output. */
  secrets: string[];
  /** Ends the process. */
  signal: AbortSignal;
  /** Aborts `signal` if the lease has run out unnoticed. */
  checkDeadline(): void;
  /** Gets masked output. Returning a promise pauses that pipe until it settles. */
  onOutput(stream: OutputStream, bytes: Buffer): Promise<void> | undefined;
  /** Leaves its children, such as a database, running until `endProcesses`. */
  keepChildren?: boolean;
}

export interface Exit {
  /** As a shell gives it: 128 plus the number of a signal. */
  code: number;
  /** The end of stderr. */
  stderr: string;
  /** The end of both streams together. */
  output: string;
}

export interface ShortCommand {
  argv: Argv;
  cwd?: string;
  env: Env;
  stdin?: string;
  /** Appends stdout to this file instead of collecting it. */
  appendTo?: string;
  /** Ends the process. */
  signal: AbortSignal;
}

export interface Captured {
  ok: boolean;
  stdout: string;
  /** If the program could not be started, this holds the system's reason. */
  stderr: string;
}

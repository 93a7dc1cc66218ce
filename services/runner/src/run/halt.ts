import { messageOf } from '@debrief/shared/util';
import type { Failure, Reason } from '@debrief/shared/task';

/** How much of another program's error message is kept. */
export const ERROR_BYTES = 2000;
const QUOTED_CHARACTERS = 2000;

/** Why a run cannot go on. It is thrown by a phase, or is the reason of the run's abort signal. */
export class Halt extends Error {
  readonly ending: Failure;

  constructor(outcome: Failure['outcome'], reason: Reason, error: string) {
    super(error);
    this.ending = { outcome, reason, error };
  }
}

/** Whatever else is thrown comes from the disk or from git, and another runner may do better. */
export function endingOf(error: unknown): Failure {
  if (error instanceof Halt) return error.ending;
  // Node wraps the reason of an aborted signal, as when SIGTERM stops a download.
  if (error instanceof Error && error.cause instanceof Halt) return error.cause.ending;
  return { outcome: 'failed', reason: 'workspace', error: messageOf(error) };
}

/** The end of a command's output, to follow a sentence about it. */
export function quote(output: string): string {
  const end = output.trim().slice(-QUOTED_CHARACTERS);
  return end && `\n${end}`;
}

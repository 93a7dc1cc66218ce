// How a run's processes are told from all others. Each inherits a mark, such as `<run id>/agent`,
// which it keeps when it leaves its process group and its session.
import { createHash } from 'node:crypto';
import which from 'which';
import type { Argv, LongCommand } from './place.ts';

export const MARK_VARIABLE = 'DEBRIEF_PROCESS_MARK';

const RUN_DIGITS = 14;
const PHASE_DIGITS = 4;

const PRLIMIT = process.platform === 'linux' ? which.sync('prlimit', { nothrow: true }) : null;

/**
 * The mark as a number. nginx and Redis overwrite their environment, and `env -i` drops it, so on
 * Linux the mark is also set as the limit on file locks, which the kernel passes on to every child
 * but has not enforced since 2.4. Like the mark, a run's number is the start of each phase's.
 */
export function markNumber(mark: string): string {
  const [run = '', phase] = mark.split('/');
  return `1${digits(run, RUN_DIGITS)}${phase ? digits(phase, PHASE_DIGITS) : ''}`;
}

function digits(text: string, count: number): string {
  const number = createHash('sha256').update(text).digest().readBigUInt64BE();
  return String(number).padStart(count, '0').slice(-count);
}

/** The command, made to start with the mark's number. `prlimit` becomes it, under the same pid. */
export function withMarkNumber({ argv, env }: LongCommand, mark: string): Argv {
  // A missing program is left to `spawn`, whose error says so. `prlimit` would only exit with 127.
  const isMissing =
    !argv[0].startsWith('.') && !which.sync(argv[0], { path: env.PATH, nothrow: true });
  return !PRLIMIT || isMissing ? argv : [PRLIMIT, `--locks=${markNumber(mark)}:`, '--', ...argv];
}

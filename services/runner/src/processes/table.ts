// Reads the system's process table: from /proc, or through `ps` where there is none.
import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { basename } from 'node:path';
import { MARK_VARIABLE, markNumber } from './mark.ts';

export interface ProcessEntry {
  pid: number;
  parent: number;
  group: number;
  /** The program's name, or the title that it gave itself. */
  name: string;
}

export interface Search {
  marked: number[];
  /** A process changed as it was read: in the middle of `exec`, its environment reads as empty. */
  unsure: boolean;
}

/** Command lines as `ps` prints them, by process id. */
type Commands = Map<number, string>;

const HAS_PROC = process.platform === 'linux';
const KERNEL_THREAD = 0x200000;
/** Positions among the fields of /proc/<pid>/stat, from the command's name on. */
const STAT = { name: 0, state: 1, parent: 2, group: 3, flags: 7, environmentEnd: 49 };
const LOCKS_LIMIT = /^Max file locks +(\d+)/m;

/** The processes whose mark starts with `mark`. */
export function findMarked(mark: string, fromPid = 0): Search {
  if (!HAS_PROC) return findMarkedInPs(mark, listCommands('-axE'), listCommands('-ax'));
  const variable = `\0${MARK_VARIABLE}=${mark}`;
  const number = markNumber(mark);
  const search: Search = { marked: [], unsure: false };
  for (const pid of pidsFrom(fromPid)) {
    const environment = readProc(`${pid}/environ`);
    if (`\0${environment}`.includes(variable) || hasNumber(pid, number)) search.marked.push(pid);
    else if (environment === '' && isInExec(pid)) search.unsure = true;
  }
  return search;
}

/**
 * `ps -E` prints the environment after the arguments, with nothing to part them. Taking away what
 * plain `ps` prints keeps a person's `grep DEBRIEF_PROCESS_MARK=…` from passing for the run's.
 */
export function findMarkedInPs(mark: string, withEnvironment: Commands, bare: Commands): Search {
  const variable = ` ${MARK_VARIABLE}=${mark}`;
  const search: Search = { marked: [], unsure: false };
  for (const [pid, whole] of withEnvironment) {
    const command = bare.get(pid);
    if (!whole.includes(variable)) continue;
    // Between the two listings it has ended, perhaps leaving a child, or become another program.
    if (command === undefined || !whole.startsWith(command)) search.unsure = true;
    else if (whole.includes(variable, command.length)) search.marked.push(pid);
  }
  return search;
}

export function listProcesses(): ProcessEntry[] {
  if (HAS_PROC) {
    return pidsFrom(0).flatMap((pid) => {
      const stat = statOf(pid);
      const [parent, group] = [Number(stat[STAT.parent]), Number(stat[STAT.group])];
      return stat[STAT.state] === 'Z' ? [] : { pid, parent, group, name: stat[STAT.name] ?? '' };
    });
  }
  return ps('-ax', '-o', 'pid=,ppid=,pgid=,comm=').map((line) => {
    const [pid, parent, group, ...path] = line.trim().split(/\s+/);
    const name = basename(path.join(' '));
    return { pid: Number(pid), parent: Number(parent), group: Number(group), name };
  });
}

/** Its variables, parted by NULs or by spaces. Empty if they cannot be read. */
export function environmentOf(pid: number): string {
  if (HAS_PROC) return readProc(`${pid}/environ`) ?? '';
  try {
    return listCommands('-E', '-p', String(pid)).get(pid) ?? '';
  } catch {
    return '';
  }
}

function hasNumber(pid: number, number: string): boolean {
  const [, limit] = LOCKS_LIMIT.exec(readProc(`${pid}/limits`) ?? '') ?? [];
  return limit?.startsWith(number) ?? false;
}

function pidsFrom(first: number): number[] {
  const pids = readdirSync('/proc').map(Number).filter(Number.isInteger);
  // Ids wrap around, and the last one given out shows whether they have.
  const latest = Number(readProc('loadavg')?.split(' ').at(-1));
  return latest >= first ? pids.filter((pid) => pid >= first) : pids;
}

function isInExec(pid: number): boolean {
  const stat = statOf(pid);
  const isProgram = stat[STAT.state] !== 'Z' && (Number(stat[STAT.flags]) & KERNEL_THREAD) === 0;
  // It may also have finished its `exec` since its environment was read.
  return isProgram && (stat[STAT.environmentEnd] === '0' || Boolean(readProc(`${pid}/environ`)));
}

function statOf(pid: number): string[] {
  const stat = readProc(`${pid}/stat`) ?? '';
  const end = stat.lastIndexOf(')');
  return [stat.slice(stat.indexOf('(') + 1, end), ...stat.slice(end + 2).split(' ')];
}

/** Nothing, if the process has gone or is another user's. */
function readProc(path: string): string | undefined {
  try {
    return readFileSync(`/proc/${path}`, 'latin1');
  } catch {
    return undefined;
  }
}

function listCommands(...options: string[]): Commands {
  const rows = ps(...options, '-ww', '-o', 'pid=,command=').map((row) => /^ *(\d+) (.*)/.exec(row));
  return new Map(rows.flatMap((row) => (row ? [[Number(row[1]), row[2]?.trim() ?? '']] : [])));
}

function ps(...options: string[]): string[] {
  return execFileSync('ps', options, {
    encoding: 'utf8',
    maxBuffer: 256 * 1024 * 1024,
  }).split('\n');
}

// Reads the system's process table: from /proc, or through `ps` where there is none.
import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync, readlinkSync } from 'node:fs';

export interface ProcessEntry {
  pid: number;
  parent: number;
  group: number;
}

export interface ProcessQuery {
  /** The start of `NAME=value`. */
  variable: string;
  workspace?: string;
  fromPid?: number;
}

export interface Found {
  pid: number;
  /** By the variable, and not by its folder. */
  marked: boolean;
}

export interface Search {
  found: Found[];
  /** A process was in the middle of `exec`, when its environment reads as empty. */
  unsure: boolean;
}

const HAS_PROC = process.platform === 'linux';
const KERNEL_THREAD = 0x200000;
/** Positions among the fields of /proc/<pid>/stat that follow the command's name. */
const STAT = { state: 0, parent: 1, group: 2, terminal: 4, flags: 6, environmentEnd: 48 };

/** Those that have the variable, and those in the workspace that have no environment to tell by. */
export function findProcesses({ variable, workspace, fromPid = 0 }: ProcessQuery): Search {
  if (!HAS_PROC) {
    const lines = ps('-E', '-ww', '-o', 'pid=,command=').filter((line) => line.includes(variable));
    return {
      found: lines.map((line) => ({ pid: Number.parseInt(line, 10), marked: true })),
      unsure: false,
    };
  }
  const search: Search = { found: [], unsure: false };
  for (const pid of pidsFrom(fromPid)) {
    const environment = readProc(`${pid}/environ`);
    if (environment === undefined) continue;
    if (environment.includes(variable)) search.found.push({ pid, marked: true });
    else if (environment === '' && isInExec(pid)) search.unsure = true;
    else if (workspace && !environment.includes('PATH=') && isDaemonIn(pid, workspace))
      search.found.push({ pid, marked: false });
  }
  return search;
}

export function listProcesses(): ProcessEntry[] {
  const rows = HAS_PROC
    ? pidsFrom(0).map((pid) => [pid, ...statOf(pid).slice(STAT.parent, STAT.group + 1)])
    : ps('-o', 'pid=,ppid=,pgid=').map((line) => line.trim().split(/\s+/));
  return rows.map(([pid, parent, group]) => ({
    pid: Number(pid),
    parent: Number(parent),
    group: Number(group),
  }));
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

/** What a person started there has a terminal, or at least an environment. */
function isDaemonIn(pid: number, folder: string): boolean {
  try {
    const cwd = readlinkSync(`/proc/${pid}/cwd`);
    return `${cwd}/`.startsWith(`${folder}/`) && statOf(pid)[STAT.terminal] === '0';
  } catch {
    return false;
  }
}

function statOf(pid: number): string[] {
  const stat = readProc(`${pid}/stat`) ?? '';
  return stat.slice(stat.lastIndexOf(')') + 2).split(' ');
}

/** Nothing, if the process has gone or is another user's. */
function readProc(path: string): string | undefined {
  try {
    return readFileSync(`/proc/${path}`, 'latin1');
  } catch {
    return undefined;
  }
}

function ps(...options: string[]): string[] {
  return execFileSync('ps', ['-ax', ...options], {
    encoding: 'utf8',
    maxBuffer: 256 * 1024 * 1024,
  }).split('\n');
}

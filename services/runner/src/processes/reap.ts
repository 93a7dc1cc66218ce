import { setTimeout as sleep } from 'node:timers/promises';
import { type Found, findProcesses, listProcesses } from './table.ts';

/**
 * Each process of a run gets a mark, such as `<run id>/agent`, in this variable. A daemon can leave
 * its process group and its session, but it inherits the variable and can be found by it.
 */
export const MARK_VARIABLE = 'DEBRIEF_PROCESS_MARK';

const ROUNDS = 200;
const ROUND_MS = 5;

export interface ProcessFilter {
  /** The start of the mark. */
  mark: string;
  /** A daemon that writes its title over its environment is known by working in this folder. */
  workspace?: string;
  /** Processes that were started before this one need not be searched. */
  fromPid?: number;
}

/** Kills every process that carries the mark, and looks again, since one may just have forked. */
export async function reap({ mark, ...rest }: ProcessFilter): Promise<void> {
  for (let round = 0; round < ROUNDS; round += 1) {
    const { found, unsure } = findProcesses({ variable: `${MARK_VARIABLE}=${mark}`, ...rest });
    if (found.length === 0 && !unsure) return;
    for (const pid of withDescendants(found)) sendSignal(pid, 'SIGKILL');
    await sleep(ROUND_MS);
  }
}

/** A negative id names a process group. */
export function sendSignal(pid: number, signal: NodeJS.Signals): void {
  try {
    process.kill(pid, signal);
  } catch {
    // It has gone already.
  }
}

/**
 * Children that lost the mark are still known by their parent or their group. A run's processes
 * start in a session of their own, so nothing else can share a group with one that is marked.
 */
function withDescendants(found: Found[]): Set<number> {
  const family = new Set(found.map(({ pid }) => pid));
  const table = found.length > 0 ? listProcesses() : [];
  const marked = new Set(found.filter((one) => one.marked).map(({ pid }) => pid));
  const groups = new Set(table.filter(({ pid }) => marked.has(pid)).map(({ group }) => group));
  for (const { pid, group } of table) if (group > 1 && groups.has(group)) family.add(pid);
  for (const member of family) {
    for (const { pid, parent } of table) if (parent === member) family.add(pid);
  }
  return family;
}

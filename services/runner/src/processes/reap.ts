// Kills what is provably a run's, and nothing else.
import { setTimeout as sleep } from 'node:timers/promises';
import { environmentOf, findMarked, listProcesses, type ProcessEntry } from './table.ts';

const ROUNDS = 200;
const ROUND_MS = 5;

const MULTIPLEXER = /^(?:tmux(?:: server)?|screen)$/i;
const FIRST_WINDOW = /(?:^|[\0 ])(?:TMUX_PANE=%|WINDOW=)0(?:[\0 ]|$)/;
const LATER_WINDOW = /(?:^|[\0 ])(?:TMUX_PANE=%|WINDOW=)[1-9]/;

export interface ProcessFilter {
  /** A run's id, which finds all its phases, or the mark of one phase. */
  mark: string;
  /** Processes that were started before this one need not be searched. */
  fromPid?: number;
}

/** Kills every process that carries the mark, and looks again, since one may just have forked. */
export async function reap({ mark, fromPid }: ProcessFilter): Promise<void> {
  for (let round = 0; round < ROUNDS; round += 1) {
    const { marked, unsure } = findMarked(mark, fromPid);
    const own = marked.length > 0 ? ownProcesses(new Set(marked), listProcesses()) : [];
    const killed = own.filter((pid) => sendSignal(pid, 'SIGKILL'));
    if (killed.length === 0 && !unsure) return;
    await sleep(ROUND_MS);
  }
}

/** A negative id names a process group. False if it has gone already, or is another user's. */
export function sendSignal(pid: number, signal: NodeJS.Signals): boolean {
  try {
    return process.kill(pid, signal);
  } catch {
    return false;
  }
}

/**
 * Children that lost the mark are still known by their parent or their group. A run's processes
 * start in a session of their own, so nothing else can share a group with one that is marked.
 */
function ownProcesses(marked: Set<number>, table: ProcessEntry[]): number[] {
  const groups = new Set(table.filter(({ pid }) => marked.has(pid)).map(({ group }) => group));
  const roots = table.filter(
    ({ pid, group }) => marked.has(pid) || (group > 1 && groups.has(group)),
  );
  const family = withDescendants(roots, table);
  const shared = sharedAmong(family, table);
  return family.filter((entry) => !shared.has(entry)).map(({ pid }) => pid);
}

/**
 * When an agent starts a tmux or screen server, a window that a person opens in it inherits the
 * mark. Only the first window is surely the agent's. The server exits by itself after its last.
 */
function sharedAmong(family: ProcessEntry[], table: ProcessEntry[]): Set<ProcessEntry> {
  const servers = family.filter(({ name }) => MULTIPLEXER.test(name));
  const windows = family.filter(({ pid, parent }) =>
    servers.some((server) => server.pid === parent)
      ? !FIRST_WINDOW.test(environmentOf(pid))
      : LATER_WINDOW.test(environmentOf(pid)),
  );
  return new Set([...servers, ...withDescendants(windows, table)]);
}

function withDescendants(roots: ProcessEntry[], table: ProcessEntry[]): ProcessEntry[] {
  const family = new Set(roots);
  for (const member of family) {
    for (const entry of table) if (entry.parent === member.pid) family.add(entry);
  }
  return [...family];
}

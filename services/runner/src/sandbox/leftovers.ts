// Finding what a command left running. This runs inside a sandbox, where /proc shows only the run's
// own processes, so it can go by exclusion: a daemon cannot hide by changing its session or title.
import { readdirSync, readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';

const ROUNDS = 200;
const ROUND_MS = 5;

export interface Process {
  pid: number;
  parent: number;
  session: number;
}

/** All but bubblewrap's init, the launcher, and zombies. */
export function listProcesses(): Process[] {
  const pids = readdirSync('/proc').map(Number);
  return pids
    .filter((pid) => pid > 1 && pid !== process.pid)
    .flatMap((pid) => {
      try {
        const stat = readFileSync(`/proc/${pid}/stat`, 'latin1');
        const [state, parent, , session] = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
        return state === 'Z' ? [] : [{ pid, parent: Number(parent), session: Number(session) }];
      } catch {
        return [];
      }
    });
}

/** Kills every process but the spared ones, their sessions and their descendants. */
export async function killAllBut(spared: () => number[]): Promise<void> {
  for (let round = 0; round < ROUNDS; round += 1) {
    const table = listProcesses();
    const kept = new Set(spared());
    for (const member of kept) {
      for (const { pid, parent, session } of table) {
        if (parent === member || session === member) kept.add(pid);
      }
    }
    const doomed = table.filter(({ pid }) => !kept.has(pid));
    if (doomed.length === 0) return;
    for (const { pid } of doomed) kill(pid, 'SIGKILL');
    await sleep(ROUND_MS);
  }
}

export function kill(pid: number, signal: NodeJS.Signals): void {
  try {
    process.kill(pid, signal);
  } catch {
    // It has gone already.
  }
}

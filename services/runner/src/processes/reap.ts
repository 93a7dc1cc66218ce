import { setTimeout as sleep } from 'node:timers/promises';
import { MARK_VARIABLE } from './mark.ts';
import { listProcesses, searchEnvironments } from './table.ts';

const ROUNDS = 200;
const ROUND_MS = 5;

/** Kills every process that carries `mark`, and looks again, since one may just have forked. */
export async function reap(mark: string, fromPid?: number): Promise<void> {
  for (let round = 0; round < ROUNDS; round += 1) {
    const { found, unsure } = searchEnvironments(`${MARK_VARIABLE}=${mark}`, fromPid);
    if (found.length === 0 && !unsure) return;
    for (const pid of withOffspring(found)) sendSignal(pid, 'SIGKILL');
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

/** Children that cleared their environment are still known by their parent or their group. */
function withOffspring(marked: number[]): Set<number> {
  const family = new Set(marked);
  const table = marked.length > 0 ? listProcesses() : [];
  for (const member of family) {
    for (const { pid, parent, group } of table) {
      if (parent === member || group === member) family.add(pid);
    }
  }
  return family;
}

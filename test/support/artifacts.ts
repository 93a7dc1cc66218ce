import { readFileSync } from 'node:fs';
import type { Cluster } from './cluster.ts';
import { until } from './wait.ts';

export async function logOf(
  { client }: Cluster,
  id: string,
  query?: Parameters<Cluster['client']['getLog']>[1],
) {
  return (await client.getLog(id, query)).text();
}

/** Oldest first. */
export async function runsOf({ client }: Cluster, id: string) {
  return (await client.listRuns(id)).data.toReversed();
}

export function waitForLog(cluster: Cluster, id: string, pattern: RegExp) {
  return until(`a log that matches ${pattern}`, async () => pattern.exec(await logOf(cluster, id)));
}

/** The process ids that a script printed as `pid=123`. */
export function pidsIn(log: string): number[] {
  return [...log.matchAll(/pid=(\d+)/g)].map(([, pid]) => Number(pid));
}

/** The most memory that a process has held, on Linux. */
export function peakResidentMb(pid: number): number {
  return Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1]) / 1024;
}

// Kills a run's processes when its lease is about to run out, as when the runner is paused, and
// every run's when stdin closes, as when the runner is killed.
import { rm } from 'node:fs/promises';
import { createInterface } from 'node:readline';
import { monotonicMs, parseOrder } from '../processes/orders.ts';
import { reap } from '../processes/reap.ts';

const [folder] = process.argv.slice(2);
const watched = new Map<string, { timer: NodeJS.Timeout; kill: () => Promise<void> }>();

for await (const line of createInterface({ input: process.stdin })) {
  const { run, deadline } = parseOrder(line);
  clearTimeout(watched.get(run)?.timer);
  watched.delete(run);
  if (deadline === undefined) continue;
  const kill = (): Promise<void> => reap({ mark: run });
  const timer = setTimeout(() => void kill(), Math.max(0, deadline - monotonicMs())).unref();
  watched.set(run, { timer, kill });
}

await Promise.all([...watched.values()].map(({ kill }) => kill()));
if (folder) await rm(folder, { recursive: true, force: true, maxRetries: 3 });

// Kills a run's processes when its lease is about to run out, as when the runner is paused, and
// every run's when stdin closes, as when the runner is killed.
import { rm } from 'node:fs/promises';
import { createInterface } from 'node:readline';
import { monotonicMs, parseOrder } from '../processes/orders.ts';
import { reap } from '../processes/reap.ts';

const [folder] = process.argv.slice(2);
const timers = new Map<string, NodeJS.Timeout>();

for await (const line of createInterface({ input: process.stdin })) {
  const { run, deadline } = parseOrder(line);
  clearTimeout(timers.get(run));
  timers.delete(run);
  if (run && deadline !== undefined) {
    const wait = Math.max(0, deadline - monotonicMs());
    timers.set(run, setTimeout(() => void reap(run), wait).unref());
  }
}

await Promise.all([...timers.keys()].map((run) => reap(run)));
if (folder) await rm(folder, { recursive: true, force: true, maxRetries: 3 });

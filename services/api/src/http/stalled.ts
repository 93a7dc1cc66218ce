// A client that has stopped reading keeps its last frames in memory, and one task can be 3 MB.
// Once such frames pass a budget, the clients that stalled first are cut off. They lose nothing,
// since they resume from their last event.
import type { Writable } from 'node:stream';

const BUDGET_BYTES = 32 * 1024 * 1024;
/** A client that is merely slow gets this long before it counts as stalled. */
const GRACE_MS = 2000;

/** Oldest first. */
const stalled = new Map<Writable, Buffer>();

/** Notes that `client` has yet to read `frames`. Returns the function to call once it has. */
export function noteUnread(client: Writable, frames: Buffer): () => void {
  const timer = setTimeout(() => {
    stalled.set(client, frames);
    keepToBudget();
  }, GRACE_MS).unref();
  return () => {
    clearTimeout(timer);
    stalled.delete(client);
  };
}

function keepToBudget(): void {
  for (const client of stalled.keys()) {
    // The followers of one task share their frames.
    const held = [...new Set(stalled.values())];
    const bytes = held.reduce((sum, frames) => sum + frames.length, 0);
    if (bytes <= BUDGET_BYTES || held.length === 1) return;
    stalled.delete(client);
    client.destroy();
  }
}

/**
 * Lets callers share a read, but never one that began before their call, so each result is as
 * fresh as a read of their own. `rest` may put a pause between one read and the next.
 */
export function shareReads<Value>(
  read: () => Promise<Value>,
  rest?: (tookMs: number) => Promise<void>,
): () => Promise<Value> {
  let next: Promise<Value> | undefined;
  let rested: Promise<unknown> = Promise.resolve();

  function start(): Promise<Value> {
    next = undefined;
    const startedAt = performance.now();
    const value = read();
    rested = value.then(() => rest?.(performance.now() - startedAt)).catch(() => {});
    return value;
  }
  return () => (next ??= rested.then(start));
}

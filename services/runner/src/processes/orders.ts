// The lines that a runner writes to its watchdog.

/** Kill this run's processes at `deadline`; without one, the run is over. */
export interface Order {
  run: string;
  deadline?: number;
}

/** Milliseconds on a clock that the runner and its watchdog share, and that NTP does not set back. */
export function monotonicMs(): number {
  return Number(process.hrtime.bigint() / 1_000_000n);
}

export function formatOrder(order: Order): string {
  return `${JSON.stringify(order)}\n`;
}

/** Unchecked, since only the runner holds the pipe, and a watchdog must start quickly. */
export function parseOrder(line: string): Order {
  return JSON.parse(line) as Order;
}

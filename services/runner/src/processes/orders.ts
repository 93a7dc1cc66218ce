// The lines that a runner writes to its watchdog.

/** Kill this run's processes at `deadline`; without one, the run is over. */
export interface Order {
  run: string;
  deadline?: number;
}

/** Milliseconds on a clock that all processes share, and that nobody can set. */
export function monotonicMs(): number {
  return Number(process.hrtime.bigint() / 1_000_000n);
}

export function formatOrder({ run, deadline }: Order): string {
  return `${run} ${deadline ?? ''}\n`;
}

export function parseOrder(line: string): Order {
  const [run = '', deadline] = line.split(' ');
  return { run, deadline: deadline ? Number(deadline) : undefined };
}

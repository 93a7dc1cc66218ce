import { Halt } from '../run/halt.ts';

/** How long an agent may stay alive after its final result. */
const LINGER_MS = 10_000;

export interface AgentClock {
  /** `settled` says that the agent has given its final result, and has no background task. */
  heard(settled: boolean): void;
  /** Aborts when the agent is still alive 10 s after that result. */
  lingered: AbortSignal;
  stop(): void;
}

/** Times an agent's silence: a stall before its final result, and lingering after it. */
export function startAgentClock(stallSeconds: number, halt: (halt: Halt) => void): AgentClock {
  const lingering = new AbortController();
  let linger: NodeJS.Timeout | undefined;
  const stall = setTimeout(() => {
    const error = `The agent printed nothing for ${stallSeconds} seconds. If its work is that quiet, raise DEBRIEF_STALL_SECONDS.`;
    if (!linger) halt(new Halt('failed', 'stalled', error));
  }, stallSeconds * 1000);

  return {
    heard(settled) {
      stall.refresh();
      if (!settled) clearTimeout(linger);
      linger = settled ? (linger ?? setTimeout(() => lingering.abort(), LINGER_MS)) : undefined;
    },
    lingered: lingering.signal,
    stop() {
      clearTimeout(stall);
      clearTimeout(linger);
    },
  };
}

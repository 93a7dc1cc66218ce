// What a runner and the launcher inside its sandbox say to each other, one line of JSON at a time.
// A command's own input and output, and all network traffic, go over Unix sockets instead.

/** Where the sandbox sees the runner's sockets. */
export const SOCKETS = '/run/debrief';
export const PROXY_SOCKET = 'proxy';
export const STREAMS = ['stdin', 'stdout', 'stderr'] as const;

export function streamSocket(id: number, stream: (typeof STREAMS)[number]): string {
  return `${id}-${stream}`;
}

/** A port of the sandbox's own loopback that leads to the runner's socket of that name. */
export interface Forward {
  host: string;
  port: number;
  socket: string;
}

export interface Start {
  type: 'start';
  id: number;
  argv: [string, ...string[]];
  cwd: string;
  env: Record<string, string | undefined>;
  /** When it exits, kill what it has left running. */
  endChildren: boolean;
}

export type Request =
  | Start
  | { type: 'signal'; id: number; signal: NodeJS.Signals }
  /** Kills every process but the launcher. */
  | { type: 'clear'; id: number };

/** One for each `start` and `clear`. `error` says why a command could not be started. */
export interface Reply {
  id: number;
  code: number;
  error?: string;
}

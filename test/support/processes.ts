import { spawn, spawnSync } from 'node:child_process';
import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { dirname } from 'node:path';
import { fileURLToPath } from 'node:url';
import { until } from './wait.ts';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url)).replace(/\/$/, '');
export const DEBRIEF = `${ROOT}/bin/debrief.js`;

/** Built from nothing, so that no key, login or agent CLI of the developer's can reach a test. */
export function cleanEnv(home: string, extra: Record<string, string | undefined> = {}) {
  return {
    PATH: `${dirname(process.execPath)}:/usr/bin:/bin`,
    HOME: home,
    LANG: 'C.UTF-8',
    ...extra,
  };
}

export type TestProcess = ReturnType<typeof launch>;

const OUTPUT_KEPT = 4_000_000;
const living = new Set<{ kill(signal: NodeJS.Signals): unknown }>();
process.on('exit', () => {
  for (const child of living) child.kill('SIGKILL');
});

export function launch(argv: string[], env: Record<string, string | undefined>, cwd?: string) {
  const child = spawn(argv[0]!, argv.slice(1), { env, cwd, stdio: ['ignore', 'pipe', 'pipe'] });
  living.add(child);
  let output = '';
  for (const stream of [child.stdout, child.stderr]) {
    stream.setEncoding('utf8').on('data', (text: string) => {
      output = output.length > 2 * OUTPUT_KEPT ? output.slice(-OUTPUT_KEPT) + text : output + text;
    });
  }
  const exited = once(child, 'exit').then(([code]) => {
    living.delete(child);
    return code as number | null;
  });

  return {
    pid: child.pid!,
    /** The exit code, or null after a signal. */
    exited,
    endedBy: () => child.signalCode,
    /** Stdout and stderr together. */
    output: () => output,
    signal: (signal: NodeJS.Signals) => child.kill(signal),
    /** Signals it and waits for its exit. */
    end(signal: NodeJS.Signals = 'SIGTERM') {
      child.kill(signal);
      child.kill('SIGCONT');
      return exited;
    },
    async waitForOutput(pattern: RegExp) {
      await until(`output matching ${pattern}`, () => pattern.test(output) || !living.has(child));
      const match = pattern.exec(output);
      if (!match) throw new Error(`${argv.join(' ')} exited early:\n${output.slice(-4000)}`);
      return match;
    },
  };
}

/** A zombie, which a container's init may never reap, counts as gone. */
export function isAlive(pid: number): boolean {
  try {
    process.kill(pid, 0);
    return process.platform !== 'linux' || !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, 'utf8'));
  } catch {
    return false;
  }
}

/** Ids are reused, so a process that was seen earlier is known by its start time too. */
export interface Sighting {
  pid: number;
  started: string;
}

export function sight(pid: number): Sighting {
  return { pid, started: startTimeOf(pid) };
}

export function isStillThere({ pid, started }: Sighting): boolean {
  return isAlive(pid) && startTimeOf(pid) === started;
}

/** Signals the process, or the group that it leads, unless its id has gone to another. */
export function signalIfStillThere(seen: Sighting, signal: NodeJS.Signals, { group = false } = {}) {
  try {
    if (isStillThere(seen)) process.kill(group ? -seen.pid : seen.pid, signal);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ESRCH') throw error;
  }
}

/** Empty if there is no such process. */
function startTimeOf(pid: number): string {
  if (process.platform !== 'linux') {
    return spawnSync('ps', ['-o', 'lstart=', '-p', String(pid)], { encoding: 'utf8' }).stdout;
  }
  try {
    const stat = readFileSync(`/proc/${pid}/stat`, 'utf8');
    return stat.slice(stat.lastIndexOf(')') + 2).split(' ')[19]!;
  } catch {
    return '';
  }
}

// Below the range from which the system picks the ports of outgoing connections, so that none of
// those takes a port between this look and the server's start, or while the server restarts.
const [FIRST_PORT, LAST_PORT] = [15_000, 26_999];
let nextPort = randomInt(FIRST_PORT, LAST_PORT);

export async function freePort(): Promise<number> {
  const port = nextPort;
  nextPort = port === LAST_PORT ? FIRST_PORT : port + 1;
  const server = createServer().listen(port, '127.0.0.1');
  try {
    await once(server, 'listening');
  } catch {
    return freePort();
  }
  await once(server.close(), 'close');
  return port;
}

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { open, readFile, rm } from 'node:fs/promises';
import { type AddressInfo, connect, createServer } from 'node:net';
import { basename, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Service } from '@debrief/shared/service';
import { messageOf, UserError } from '@debrief/shared/util';
import { note } from '../terminal.ts';
import { recordProcess, stopProcess } from './processes.ts';

export const LOOPBACK = '127.0.0.1';
const POLL_MS = 50;
const RESTART_MS = 2000;
const LOG_LINES_SHOWN = 5;

export interface Launch {
  home: string;
  program: string;
  args: string[];
  stdin?: string;
  port: number;
}

interface Launched extends Service {
  exited: Promise<unknown>;
}

/** Resolves once the server listens, and starts it again whenever it dies, until `stop`. */
export async function superviseServer(launch: Launch): Promise<Service> {
  await rm(logOf(launch), { force: true });
  let current = await launchServer(launch);
  const stopping = new AbortController();
  const stopped = once(stopping.signal, 'abort');

  const keepAlive = async (): Promise<void> => {
    for (;;) {
      await Promise.race([current.exited, stopped]);
      await current.stop();
      if (stopping.signal.aborted) return;
      note(`${basename(launch.program)} stopped; starting it again. See ${logOf(launch)}`);
      await sleep(RESTART_MS);
      try {
        current = await launchServer(launch);
      } catch (error) {
        note(messageOf(error));
      }
    }
  };
  const supervision = keepAlive();
  return {
    async stop() {
      stopping.abort();
      await supervision;
    },
  };
}

async function launchServer(launch: Launch): Promise<Launched> {
  const { home, program, args, stdin, port } = launch;
  const log = await open(logOf(launch), 'a', 0o600);
  const child = spawn(program, args, {
    cwd: home,
    // In a process group of its own, so that Ctrl-C does not stop it before the services.
    detached: true,
    // Redis refuses to start in a locale that is not installed.
    env: { ...process.env, LC_ALL: 'C' },
    stdio: ['pipe', log.fd, log.fd],
  });
  const exited = new Promise((resolve) => child.once('exit', resolve));
  await once(child, 'spawn').finally(() => log.close());
  const kill = (): boolean => child.kill();
  process.once('exit', kill);
  const record = await recordProcess(home, 'server', Number(child.pid));
  // A server that dies before it reads its settings is reported below.
  child.stdin?.on('error', () => undefined).end(stdin);

  const stop = async (): Promise<void> => {
    await stopProcess(record);
    process.off('exit', kill);
  };
  while (!(await isListening(port))) {
    if (child.exitCode !== null || child.signalCode !== null) {
      await stop();
      throw new UserError(await startFailure(launch, child.signalCode ?? child.exitCode));
    }
    await sleep(POLL_MS);
  }
  return { exited, stop };
}

async function startFailure(launch: Launch, ending: string | number | null): Promise<string> {
  const lines = (await readFile(logOf(launch), 'utf8')).trim().split('\n');
  // mongod logs much after the error that stops it.
  const errors = lines.filter((line) => /"s":"[EF]"/.test(line));
  const shown = (errors.length > 0 ? errors : lines).slice(-LOG_LINES_SHOWN);
  return [`${launch.program} did not start (${ending}). From ${logOf(launch)}:`, ...shown].join(
    '\n',
  );
}

export async function freePort(): Promise<number> {
  const server = createServer().listen(0, LOOPBACK);
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}

async function isListening(port: number): Promise<boolean> {
  const socket = connect(port, LOOPBACK);
  try {
    await once(socket, 'connect');
    return true;
  } catch {
    return false;
  } finally {
    socket.destroy();
  }
}

function logOf({ home, program }: Launch): string {
  return join(home, `${basename(program)}.log`);
}

import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { findServer } from '@debrief/cli/servers/find';
import { cleanEnv, freePort, launch } from './processes.ts';

export type TestServer = Awaited<ReturnType<typeof startServer>>;

export async function startMongo(dir: string, flags: string[] = []): Promise<TestServer> {
  const data = join(dir, 'mongo');
  await mkdir(data, { recursive: true });
  const port = await freePort();
  const argv = [await findServer('mongod', process.env), '--dbpath', data, '--port', `${port}`];
  argv.push('--bind_ip', '127.0.0.1', '--nounixsocket', '--wiredTigerCacheSizeGB', '1');
  // It would otherwise sample all of its counters each second, which no test reads.
  argv.push('--setParameter', 'diagnosticDataCollectionEnabled=false', ...flags);
  return startServer(
    argv,
    dir,
    port,
    `mongodb://127.0.0.1:${port}/debrief`,
    /Waiting for connections/,
  );
}

/** It saves nothing, so a restart wipes it. */
export async function startRedis(dir: string): Promise<TestServer> {
  const port = await freePort();
  const argv = [await findServer('redis-server', process.env), '--port', `${port}`];
  argv.push('--bind', '127.0.0.1', '--save', '', '--dir', dir);
  return startServer(argv, dir, port, `redis://127.0.0.1:${port}`, /Ready to accept connections/);
}

async function startServer(argv: string[], dir: string, port: number, url: string, ready: RegExp) {
  let child = launch(argv, cleanEnv(dir));
  await child.waitForOutput(ready);
  return {
    port,
    url,
    kill: () => child.end('SIGKILL'),
    /** Kills it, if it is still alive, and starts it on the same port and data. */
    async restart() {
      await child.end('SIGKILL');
      child = launch(argv, cleanEnv(dir));
      await child.waitForOutput(ready);
    },
  };
}

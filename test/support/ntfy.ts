import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { findOrInstall } from '@debrief/cli/servers/find';
import { cleanEnv, freePort, launch } from './processes.ts';

const NTFY = { name: 'ntfy', programs: ['ntfy'], condaPackage: 'ntfy', version: '2.21' };

/** The path of ntfy, which is installed into the user's cache if need be, as mongod is. */
export async function findNtfy(): Promise<string> {
  const path = await findOrInstall(NTFY, process.env);
  if (path) return path;
  throw new Error(
    'The tests of notifications need ntfy. Put `ntfy` on PATH, or install micromamba, which fetches it.',
  );
}

export interface NtfyMessage {
  title?: string;
  message: string;
  click?: string;
  attachment?: object;
}

export async function startNtfy(dir: string) {
  const url = `http://127.0.0.1:${await freePort()}`;
  const config = join(dir, 'ntfy.yml');
  await writeFile(
    config,
    `listen-http: ${new URL(url).host}\nvisitor-request-limit-burst: 100000\n`,
  );
  const server = launch([await findNtfy(), 'serve', '--config', config], cleanEnv(dir));
  await server.waitForOutput(/Listening on/);
  return {
    url,
    stop: () => server.end('SIGKILL'),
    async read(topic: string): Promise<NtfyMessage[]> {
      const lines = await (await fetch(`${url}/${topic}/json?poll=1`)).text();
      return lines.split('\n').flatMap((line) => (line ? [JSON.parse(line)] : []));
    },
  };
}

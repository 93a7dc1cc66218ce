import { mkdir, readdir, realpath, rm } from 'node:fs/promises';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { hasCode, messageOf, UserError } from '@debrief/shared/util';
import { capture } from '../processes/host.ts';

const CHMOD_TIMEOUT_MS = 600_000;
const FOLDER_NAME = /^(.*)-(\d+)-[0-9a-f]{8}$/;

/** Makes this runner's folder, and removes those that a crash of the whole machine left behind. */
export async function createRunnerFolder(home: string, runnerId: string): Promise<string> {
  const parent = join(home, 'runners');
  try {
    await mkdir(parent, { recursive: true, mode: 0o700 });
    for (const name of (await readdir(parent)).filter(isAbandoned)) {
      await removeFolder(join(parent, name)).catch(() => {});
    }
    const folder = join(parent, `${hostname()}-${process.pid}-${runnerId.slice(0, 8)}`);
    await mkdir(folder, { mode: 0o700 });
    // The CLIs file a conversation under the real path of their working folder.
    return await realpath(folder);
  } catch (error) {
    throw new UserError(
      `DEBRIEF_HOME: cannot write there (${messageOf(error)}). Name a folder that this user owns.`,
    );
  }
}

export async function removeFolder(path: string): Promise<void> {
  const remove = (): Promise<void> => rm(path, { recursive: true, force: true, maxRetries: 2 });
  await remove().catch(async () => {
    // Go, for one, makes the folders of its module cache read-only.
    await capture({
      argv: ['chmod', '-R', 'u+rwX', path],
      env: { PATH: process.env.PATH },
      signal: AbortSignal.timeout(CHMOD_TIMEOUT_MS),
    });
    await remove();
  });
}

function isAbandoned(name: string): boolean {
  const [, host, pid] = FOLDER_NAME.exec(name) ?? [];
  if (host !== hostname()) return false;
  try {
    process.kill(Number(pid), 0);
    return false;
  } catch (error) {
    return hasCode(error, 'ESRCH');
  }
}

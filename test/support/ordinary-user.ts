// Starts runners as a user who is not root, also when the tests run as root in a checkout that
// only root can read. That user gets an installation of Debrief, Node and the agent CLIs of its own.
import { chmod, mkdir, mkdtemp, realpath, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, relative } from 'node:path';
import { afterAll, beforeAll } from '@jest/globals';
import { execa } from 'execa';
import { AGENT_CLIS_PATH } from './agent-clis.ts';
import { ROOT } from './processes.ts';

export const IS_ROOT = process.getuid?.() === 0;

const NOBODY = 65_534;
const PARTS = ['bin', 'dist', 'package.json', 'node_modules', 'test/agent-clis/node_modules'];

export interface User {
  /** A folder that the user can reach. */
  dir: string;
  /** The command that runs `debrief` as the user. */
  debrief: string[];
  path: string;
  /** Hands a folder over to the user. */
  own(folder: string): Promise<unknown>;
}

/** The tests' own user, or with `ordinary` one who is not root. It is filled in before the first test. */
export function useUser({ ordinary }: { ordinary: boolean }): User {
  const user = {} as User;
  beforeAll(async () => {
    const dir = await realpath(await mkdtemp(join(tmpdir(), 'debrief-test-')));
    Object.assign(user, ordinary && IS_ROOT ? await installForNobody(dir) : currentUser(dir));
  });
  afterAll(() => rm(user.dir, { recursive: true, force: true, maxRetries: 10 }));
  return user;
}

function currentUser(dir: string, root = ROOT, node = process.execPath): User {
  const clis = join(root, relative(ROOT, AGENT_CLIS_PATH));
  return {
    dir,
    debrief: [node, join(root, 'bin/debrief.js')],
    path: `${clis}:${join(node, '..')}:/usr/bin:/bin`,
    own: async () => {},
  };
}

async function installForNobody(dir: string): Promise<User> {
  const [root, node] = [join(dir, 'debrief'), join(dir, 'node/bin/node')];
  await chmod(dir, 0o755);
  await mkdir(root);
  await mkdir(join(node, '..'), { recursive: true });
  await linkOrCopy(['--parents', ...PARTS, root]);
  await linkOrCopy([await realpath(process.execPath), node]);
  const user = currentUser(dir, root, node);
  const becomeNobody = ['setpriv', `--reuid=${NOBODY}`, `--regid=${NOBODY}`, '--clear-groups'];
  return {
    ...user,
    debrief: [...becomeNobody, ...user.debrief],
    own: (folder) => execa('chown', ['--recursive', `${NOBODY}:${NOBODY}`, folder]),
  };
}

/** Hard links take no room, but cannot cross from one file system to another. */
function linkOrCopy(args: string[]): Promise<unknown> {
  const cp = (...flags: string[]) => execa('cp', ['--archive', ...flags, ...args], { cwd: ROOT });
  return cp('--link').catch(() => cp());
}

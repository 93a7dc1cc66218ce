// What all the sandboxes of one runner have in common.
import { existsSync, statSync } from 'node:fs';
import { dirname, isAbsolute, join, resolve } from 'node:path';
import type { Env } from '@debrief/shared/settings';
import { UserError } from '@debrief/shared/util';
import { homeOf } from '../agents/files.ts';
import { programCommand } from '../processes/programs.ts';
import type { RunnerSettings } from '../settings.ts';
import {
  contains,
  findPrivateSystemFiles,
  foldersOn,
  programPaths,
  realPathOf,
  withPackages,
} from './mounts.ts';
import { probeSandbox } from './probe.ts';
import { toolchainPaths } from './toolchains.ts';

/** Variables that name a file without which TLS fails. */
const CERTIFICATES = ['NODE_EXTRA_CA_CERTS', 'SSL_CERT_FILE', 'SSL_CERT_DIR'];

export interface SandboxMachine {
  bwrap: string;
  /** The user's home. A sandbox has an empty one at the same path, so that ~/.nvm can be put in it. */
  home: string;
  /** What no sandbox sees, even inside a folder that it may read. */
  hidden: string[];
  /** Listed for each run, since a CLI that updates itself moves to another folder. */
  readable(command: string[]): string[];
}

/** Nothing, if this machine cannot make a sandbox. */
export async function prepareSandboxes(
  settings: RunnerSettings,
  env: Env,
): Promise<SandboxMachine | undefined> {
  const support = await probeSandbox(env);
  if (!support.ok) {
    if (settings.DEBRIEF_SANDBOX !== 'always') return undefined;
    throw new UserError(
      `DEBRIEF_SANDBOX: this machine cannot make a sandbox (${support.problem}). ${support.advice}`,
    );
  }
  const userHome = realPathOf(homeOf(env));
  const home = userHome && userHome !== '/' ? userHome : '/home/debrief';
  const ownFiles = [settings.DEBRIEF_HOME, settings.DEBRIEF_AGENTS_FILE ?? []].flat();
  return {
    bwrap: support.bwrap,
    home,
    hidden: [
      ...findPrivateSystemFiles().filter((path) => !settings.DEBRIEF_SANDBOX_READ.includes(path)),
      ...ownFiles.flatMap((path) => realPathOf(path) ?? []),
    ],
    readable: (command) => [
      ...ownPrograms(),
      ...installedPrograms(env, home),
      ...filesNamedIn(command, home),
      ...CERTIFICATES.flatMap((name) => env[name] || []).map((path) => resolve(path)),
      ...settings.DEBRIEF_SANDBOX_READ,
    ],
  };
}

/** Node, and the programs through which agents ask. They are code only: no setting and no data. */
function ownPrograms(): string[] {
  const [node, launcher] = programCommand('launcher');
  const root = dirname(dirname(launcher));
  return [
    node,
    ...withPackages(dirname(launcher)),
    join(root, 'package.json'),
    join(root, 'node_modules'),
  ];
}

function installedPrograms(env: Env, home: string): string[] {
  const folders = foldersOn(env.PATH ?? '', home);
  return [...programPaths(folders, home), ...toolchainPaths(folders, env, home)];
}

/** The paths in an own command, such as those of `node /opt/my/agent.js --config=/opt/my/a.toml`. */
function filesNamedIn(command: string[], home: string): string[] {
  return command
    .map((word) => word.replace(/^--?[\w-]+=/, ''))
    .filter((path) => isAbsolute(path) && existsSync(path) && !contains(resolve(path), home))
    .filter((path) => statSync(path).isFile() || statSync(path).isDirectory())
    .flatMap((path) => withPackages(resolve(path)));
}

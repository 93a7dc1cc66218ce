import { mkdir, mkdtemp, readdir, realpath, rm, stat, symlink } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join } from 'node:path';
import type { Env } from '@debrief/shared/settings';
import { hasCode, messageOf, UserError } from '@debrief/shared/util';
import { note } from '../terminal.ts';
import { installAdvice } from './advice.ts';
import {
  findProgram,
  type Installer,
  installersFor,
  type Server,
  SERVERS,
  type ServerName,
} from './sources.ts';

const ABANDONED_MS = 24 * 3600 * 1000;

/** The path of a server program, which is installed into the user's cache if need be. */
export async function findServer(name: ServerName, env: Env): Promise<string> {
  const path = await findOrInstall(SERVERS[name], env);
  if (path) return path;
  throw new UserError(await installAdvice(name));
}

export function findInstalledServer(name: ServerName, env: Env): Promise<string | undefined> {
  return findInstalled(SERVERS[name], env);
}

/** Nothing, if every way to get it fails. */
export async function findOrInstall(server: Server, env: Env): Promise<string | undefined> {
  const present = await findInstalled(server, env);
  if (present) return present;

  for (const installer of await installersFor(server, env)) {
    note(
      `${server.name} is not on PATH. Getting it ${installer.source}, once, into ${cacheOf(env)}`,
    );
    try {
      return await installInCache(server, installer, env);
    } catch (error) {
      note(`That did not work: ${messageOf(error)}`);
    }
  }
  return undefined;
}

async function findInstalled(server: Server, env: Env): Promise<string | undefined> {
  const onPath = await findProgram(server.programs, env);
  return onPath ?? (await realpath(linkOf(server, env)).catch(() => undefined));
}

/**
 * A conda environment cannot be moved, so each attempt has a folder of its own, and a link
 * publishes it once it is whole. Of two attempts at once, the first to make the link wins.
 */
async function installInCache(server: Server, installer: Installer, env: Env): Promise<string> {
  const link = linkOf(server, env);
  await mkdir(cacheOf(env), { recursive: true });
  await removeAbandoned(server, env);
  const folder = await mkdtemp(`${link}-`);
  try {
    await symlink(await realpath(await installer.install(folder)), link);
  } catch (error) {
    await rm(folder, { recursive: true, force: true });
    if (!hasCode(error, 'EEXIST')) throw error;
  }
  return realpath(link);
}

/** Clears what a killed install left, and a link whose target was deleted. */
async function removeAbandoned(server: Server, env: Env): Promise<void> {
  for (const entry of await readdir(cacheOf(env))) {
    const path = join(cacheOf(env), entry);
    if (!path.startsWith(linkOf(server, env))) continue;
    const found = await stat(path).catch(() => undefined);
    const abandoned = !found || (found.isDirectory() && Date.now() - found.mtimeMs > ABANDONED_MS);
    if (abandoned) await rm(path, { recursive: true, force: true });
  }
}

function cacheOf(env: Env): string {
  return join(env.XDG_CACHE_HOME || join(env.HOME || homedir(), '.cache'), 'debrief');
}

function linkOf(server: Server, env: Env): string {
  return join(cacheOf(env), `${server.name}-${server.version}`);
}

import { basename, join } from 'node:path';
import type { Env } from '@debrief/shared/settings';
import { execa } from 'execa';
import which from 'which';

export interface Server {
  name: string;
  /** Any of these on PATH will do. */
  programs: readonly string[];
  condaPackage?: string;
  version: string;
  /** For a program that conda-forge lacks. */
  installer?: Installer;
}

export const SERVERS = {
  mongod: { name: 'mongod', programs: ['mongod'], condaPackage: 'mongodb', version: '8.0' },
  'redis-server': {
    name: 'redis-server',
    programs: ['redis-server', 'valkey-server'],
    condaPackage: 'redis-server',
    version: '8',
  },
} satisfies Record<string, Server>;
export type ServerName = keyof typeof SERVERS;

/** Of the same series as conda-forge's, so that either can open the other's data. */
const MONGODB_RELEASE = `${SERVERS.mongod.version}.23`;

export interface Installer {
  /** Completes "Getting it …". */
  source: string;
  /** Fills an empty folder, and returns the program's path. */
  install(folder: string): Promise<string>;
}

/** The first of these programs that is on PATH. */
export async function findProgram(names: readonly string[], env: Env): Promise<string | undefined> {
  for (const name of names) {
    const path = await which(name, { path: env.PATH, nothrow: true });
    if (path) return path;
  }
  return undefined;
}

/** The ways to get a server on this machine, best first. */
export async function installersFor(server: Server, env: Env): Promise<Installer[]> {
  // Set up as shell functions, these tools are not on PATH, but name themselves in a variable.
  const named = [env.MAMBA_EXE, env.CONDA_EXE].filter((path) => path !== undefined);
  const manager = await findProgram(['micromamba', 'mamba', 'conda', ...named, 'pixi'], env);
  return [
    ...(manager && server.condaPackage ? [condaForge(server, manager, env)] : []),
    ...(server.installer ? [server.installer] : []),
    ...(server.name === 'mongod' ? [mongodbDownload] : []),
  ];
}

function condaForge(server: Server, manager: string, env: Env): Installer {
  const { name, condaPackage, version } = server;
  const wanted = ['--channel', 'conda-forge', `${condaPackage}=${version}.*`];
  return {
    source: `from conda-forge with ${basename(manager)}`,
    async install(folder) {
      const prefix = join(folder, 'env');
      const args =
        basename(manager) === 'pixi'
          ? ['global', 'install', ...wanted]
          : ['create', '--yes', '--prefix', prefix, '--override-channels', ...wanted];
      await execa(manager, args, {
        env: { ...env, PIXI_HOME: prefix },
        extendEnv: false,
        stdio: ['ignore', 2, 2],
      });
      return join(prefix, 'bin', name);
    },
  };
}

const mongodbDownload: Installer = {
  source: "from MongoDB's own downloads",
  async install(folder) {
    const { MongoBinary } = await import('mongodb-memory-server-core');
    return MongoBinary.getPath({ version: MONGODB_RELEASE, downloadDir: folder, checkMD5: true });
  },
};

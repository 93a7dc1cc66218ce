// What a sandbox sees of the machine's files, as bubblewrap's arguments.
import {
  type Dirent,
  existsSync,
  lstatSync,
  readdirSync,
  readlinkSync,
  realpathSync,
} from 'node:fs';
import { basename, delimiter, dirname, isAbsolute, join, resolve, sep } from 'node:path';

export interface Mount {
  at: string;
  /** Bubblewrap's option, and the source if it takes one. */
  option: string[];
}

const SYSTEM = ['/usr', '/etc', '/bin', '/sbin', '/lib', '/lib32', '/lib64', '/nix/store'];
/** What programs in a `bin` folder need from beside it. Never all: ~/.cargo holds a login too. */
const BESIDE_BIN = ['lib', 'lib64', 'libexec', 'include', 'pyvenv.cfg'];

export function writable(source: string, at = source): Mount {
  return { at, option: ['--bind', source] };
}

export function hidden(at: string): Mount {
  return { at, option: lstatSync(at).isDirectory() ? ['--tmpfs'] : ['--ro-bind', '/dev/null'] };
}

/**
 * A deeper mount goes on top, so ~/.nvm can be read inside an otherwise empty home. At the same
 * path, the sandbox's `own` folder wins. A mask is needed only where a readable folder holds its path.
 */
export function mountArguments(
  readable: string[],
  own: Mount[] = [],
  masks: Mount[] = [],
): string[] {
  const wanted = [...new Set([...SYSTEM, ...readable])].flatMap((path) => {
    const real = realPathOf(path);
    if (!real) return [];
    // Node finds a program's packages from its real path, so a link must stay a link.
    const link = real === path ? [] : [{ at: path, option: ['--symlink', real] }];
    return [{ at: real, option: ['--ro-bind', real] }, ...link];
  });
  const mounts: Mount[] = [];
  for (const mount of byDepth([...own, ...masks, ...wanted])) {
    const above = mounts.findLast(({ at }) => contains(at, mount.at));
    const showsHost = above !== undefined && wanted.includes(above);
    const needed = masks.includes(mount) ? showsHost : !showsHost && above?.at !== mount.at;
    if (needed || own.includes(mount)) mounts.push(mount);
  }
  return mounts.flatMap(({ at, option }) => [...option, at]);
}

/** Not the home, nor a folder that holds it. */
export function foldersOn(path: string, home: string): string[] {
  const folders = path
    .split(delimiter)
    .filter(isAbsolute)
    .map((folder) => resolve(folder))
    .filter((folder) => existsSync(folder) && !contains(folder, home));
  return [...new Set(folders)];
}

/** The folders on PATH, and what their programs need in order to start. */
export function programPaths(folders: string[], home: string): string[] {
  const own = folders.flatMap((folder) => {
    const prefix = dirname(folder);
    const beside = basename(folder) === 'bin' && prefix !== home ? BESIDE_BIN : [];
    return [folder, ...beside.map((name) => join(prefix, name))];
  });
  // Often /bin is /usr/bin, with its hundreds of links.
  const distinct = new Set(folders.flatMap((folder) => realPathOf(folder) ?? []));
  return [...own, ...[...distinct].flatMap(linkedPrograms)];
}

/** A file, with the `node_modules` that it is installed in, if it is. */
export function withPackages(file: string): string[] {
  const packages = /^.*?\/node_modules(?=\/)/.exec(realPathOf(file) ?? '');
  return [file, ...(packages ?? [])];
}

/** Files in /etc that not every user may read, such as /etc/shadow or a service's environment. */
export function findPrivateSystemFiles(folder = '/etc'): string[] {
  return entriesOf(folder).flatMap(({ name }) => {
    const path = join(folder, name);
    const stats = lstatSync(path, { throwIfNoEntry: false });
    if (!stats || stats.isSymbolicLink()) return [];
    if ((stats.mode & 0o004) === 0 || stats.isSocket()) return [path];
    return stats.isDirectory() ? findPrivateSystemFiles(path) : [];
  });
}

export function realPathOf(path: string): string | undefined {
  return existsSync(path) ? realpathSync.native(path) : undefined;
}

export function contains(folder: string, path: string): boolean {
  return path === folder || path.startsWith(folder.endsWith(sep) ? folder : folder + sep);
}

/** Installers leave links, such as ~/.local/bin/claude to ~/.local/share/claude/versions/2.1. */
function linkedPrograms(folder: string): string[] {
  const links = entriesOf(folder).filter((entry) => entry.isSymbolicLink());
  return links.flatMap(({ name }) => {
    const link = join(folder, name);
    const target = realPathOf(link);
    if (!target || SYSTEM.some((system) => contains(system, target))) return [];
    if (!lstatSync(target).isFile()) return [];
    return withPackages(resolve(folder, readlinkSync(link)));
  });
}

export function entriesOf(folder: string): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch {
    // What the runner's user cannot list, the sandbox cannot either.
    return [];
  }
}

function byDepth(mounts: Mount[]): Mount[] {
  const depth = ({ at }: Mount): number => at.split(sep).filter(Boolean).length;
  return mounts.toSorted((a, b) => depth(a) - depth(b));
}

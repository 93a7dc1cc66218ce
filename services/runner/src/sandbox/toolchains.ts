// The programs on PATH that only start others, which are installed elsewhere. Each list names code
// and versions alone, since a tool's folder may also hold a login, as ~/.cargo does.
import { existsSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import type { Env } from '@debrief/shared/settings';
import { contains, entriesOf, realPathOf } from './mounts.ts';

/** What the `shims` of pyenv, rbenv and their like lead to. */
const BESIDE_SHIMS = ['bin', 'libexec', 'plugins', 'version', 'versions'];
/** Go compiles its standard library from source, with tools that are not on PATH. */
const IN_GOROOT = ['VERSION', 'go.env', 'lib', 'pkg', 'src'];

/** `folders` are those on PATH. */
export function toolchainPaths(folders: string[], env: Env, home: string): string[] {
  return folders.flatMap((folder) => [
    ...(basename(folder) === 'shims' && dirname(folder) !== home ? shimmedPaths(folder) : []),
    ...(existsSync(join(folder, 'rustup')) ? rustPaths(env, home) : []),
    ...goPaths(folder),
  ]);
}

function shimmedPaths(shims: string): string[] {
  return BESIDE_SHIMS.map((name) => join(dirname(shims), name));
}

function rustPaths({ RUSTUP_HOME }: Env, home: string): string[] {
  const root = resolve(RUSTUP_HOME || join(home, '.rustup'));
  if (!contains(home, root)) return [root];
  // One by one, so that rustup can install beside them the version that a repository asks for.
  const toolchains = entriesOf(join(root, 'toolchains')).map(({ name }) =>
    join('toolchains', name),
  );
  return ['settings.toml', ...toolchains].map((path) => join(root, path));
}

function goPaths(folder: string): string[] {
  const go = realPathOf(join(folder, 'go'));
  const root = go && dirname(dirname(go));
  return root && existsSync(join(root, 'pkg/tool'))
    ? IN_GOROOT.map((name) => join(root, name))
    : [];
}

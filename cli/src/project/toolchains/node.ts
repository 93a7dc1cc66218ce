import { z } from 'zod';
import { type Files, hostsAfter, readManifest, type Toolchain } from './toolchain.ts';

const manifestSchema = z.object({
  packageManager: z.string().optional(),
  scripts: z.object({ test: z.string().optional() }).optional(),
});

/** In the order in which they are tried when `packageManager` names none. */
const MANAGERS = [
  { name: 'pnpm', locks: ['pnpm-lock.yaml'], install: 'pnpm install --frozen-lockfile' },
  { name: 'yarn', locks: ['yarn.lock'], install: 'yarn install --frozen-lockfile' },
  { name: 'bun', locks: ['bun.lock', 'bun.lockb'], install: 'bun install --frozen-lockfile' },
  { name: 'npm', locks: ['package-lock.json', 'npm-shrinkwrap.json'], install: 'npm ci' },
];

const BEFORE_URL = /(?:resolved"?:?|tarball:|registry\s*=|npmRegistryServer:)\s*/;

export function detectNode(files: Files): Toolchain | undefined {
  if (!files.has('package.json')) return undefined;
  const { packageManager, scripts } = readManifest(
    files,
    'package.json',
    JSON.parse,
    manifestSchema,
  );
  const manager =
    MANAGERS.find(({ name }) => packageManager?.startsWith(`${name}@`)) ??
    MANAGERS.find(({ locks }) => files.has(...locks));
  const name = manager?.name ?? 'npm';
  const locks = manager?.locks ?? [];
  const isModernYarn = name === 'yarn' && files.has('.yarnrc.yml');
  const install = isModernYarn ? 'yarn install --immutable' : manager?.install;
  return {
    language: 'Node',
    setup: files.has(...locks)
      ? install
      : `${name} install${name === 'npm' ? ' --no-package-lock' : ''}`,
    verify: testCommand(name, scripts?.test),
    hosts: [
      'registry.npmjs.org',
      ...(name === 'yarn' ? ['registry.yarnpkg.com', 'repo.yarnpkg.com'] : []),
      ...hostsAfter(BEFORE_URL, files, [...locks, '.npmrc', '.yarnrc.yml']),
    ],
  };
}

function testCommand(manager: string, script = ''): string | undefined {
  // `npm init` writes a script that only says this, and fails.
  if (script.trim() === '' || script.includes('no test specified')) return undefined;
  // `bun test` is Bun's own runner, and not the script.
  const command = manager === 'bun' ? 'bun run test' : `${manager} test`;
  // Without CI, this one watches for changes and never ends.
  return script.includes('react-scripts') ? `CI=true ${command}` : command;
}

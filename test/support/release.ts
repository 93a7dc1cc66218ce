// Builds a release from this repository's history. It runs on this checkout's third-party packages,
// so it needs no network, and a package that the release imports must stay installed.
import { mkdir, readdir, readFile, symlink } from 'node:fs/promises';
import { join } from 'node:path';
import { build } from 'esbuild';
import { execa } from 'execa';
import { ROOT } from './processes.ts';

const COMMIT = '84e528e';
const PROGRAMS = 'services/runner/src/bin';
const WORKSPACES = {
  cli: 'cli',
  shared: 'packages/shared',
  api: 'services/api',
  runner: 'services/runner',
  summarizer: 'services/summarizer',
};

/** Returns the release's folder, with `bin/debrief.js` and `dist/client.js`. It has no web page. */
export async function buildRelease(dir: string): Promise<string> {
  const root = join(dir, 'release');
  await mkdir(join(root, 'node_modules/@debrief'), { recursive: true });
  const archive = join(dir, 'release.tar');
  await execa('git', ['archive', '--output', archive, COMMIT], { cwd: ROOT }).catch(
    (cause: unknown) => {
      throw new Error(`Cannot read commit ${COMMIT}. Run \`git fetch --unshallow\`.`, { cause });
    },
  );
  await execa('tar', ['-xf', archive, '-C', root]);

  // The release's own workspaces are found first, and every other package one folder up.
  await symlink(join(ROOT, 'node_modules'), join(dir, 'node_modules'));
  for (const [name, path] of Object.entries(WORKSPACES)) {
    await symlink(join(root, path), join(root, 'node_modules/@debrief', name));
  }

  const { dependencies } = JSON.parse(await readFile(join(root, 'package.json'), 'utf8'));
  const programs = (await readdir(join(root, PROGRAMS))).filter((file) => !file.includes('.test.'));
  await build({
    absWorkingDir: root,
    entryPoints: [
      'cli/src/main.ts',
      'packages/shared/src/client.ts',
      ...programs.map((file) => `${PROGRAMS}/${file}`),
    ],
    entryNames: '[name]',
    outdir: 'dist',
    bundle: true,
    splitting: true,
    platform: 'node',
    format: 'esm',
    external: Object.keys(dependencies),
    logLevel: 'warning',
  });
  return root;
}

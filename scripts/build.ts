import { readdir, rm, writeFile } from 'node:fs/promises';
import { build } from 'esbuild';
import { execa } from 'execa';
import { build as buildPage } from 'vite';
import manifest from '../package.json' with { type: 'json' };

const PROGRAMS = 'services/runner/src/bin';

/** Inlines the workspaces only. The output is flat, so any chunk finds a program beside itself. */
async function bundleServices(): Promise<void> {
  const programs = (await readdir(PROGRAMS)).filter((file) => !file.endsWith('.test.ts'));
  await build({
    entryPoints: [
      'cli/src/main.ts',
      'packages/shared/src/client.ts',
      'packages/shared/src/result/check-thread.ts',
      ...programs.map((file) => `${PROGRAMS}/${file}`),
    ],
    entryNames: '[name]',
    outdir: 'dist',
    bundle: true,
    splitting: true,
    platform: 'node',
    target: 'node20',
    format: 'esm',
    external: Object.keys(manifest.dependencies),
    logLevel: 'warning',
  });
}

async function declareClient(): Promise<void> {
  await execa('tsc', ['-p', 'scripts/tsconfig.client.json'], {
    preferLocal: true,
    stdio: 'inherit',
  });
}

await rm('dist', { recursive: true, force: true });
await bundleServices();
await buildPage({ root: 'services/api/web' });
await declareClient();
// Written last: bootstrap.js compares its time with the sources'.
await writeFile('dist/.built', '');

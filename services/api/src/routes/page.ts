import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import express, { type Express } from 'express';
import { ProblemError } from '../http/problem.ts';

/** The build puts the page beside the bundle that this file becomes part of. */
const FOLDER = fileURLToPath(new URL('./web', import.meta.url));
const INDEX = join(FOLDER, 'index.html');
const PAGE_PATHS = [
  '/',
  '/tasks/:id',
  '/new',
  '/projects',
  '/projects/:name',
  '/new-project',
  '/usage',
  '/runners',
  '/tokens',
];
const NOT_THE_PAGES = /^\/(api|admin|metrics)\b/;

export function servePage(app: Express, base: string): void {
  app.get(PAGE_PATHS, async (_req, res) => {
    if (!existsSync(INDEX)) {
      throw new ProblemError('not_found', 'The page has not been built. Run `npm run build`.');
    }
    res
      .set('cache-control', 'no-cache')
      .type('html')
      .send(mountAt(base, await readFile(INDEX, 'utf8')));
  });

  // An asset's name holds a hash of its content, so it can be kept for ever.
  const assets = express.static(join(FOLDER, 'assets'), { immutable: true, maxAge: '1y' });
  const files = express.static(FOLDER, { index: false, redirect: false });
  app.use('/assets', assets);
  app.use((req, res, next) => (NOT_THE_PAGES.test(req.path) ? next() : files(req, res, next)));
}

/** The build's relative links would break at /tasks/ID. `base` is percent-encoded, so holds no quote. */
function mountAt(base: string, html: string): string {
  return html
    .replaceAll('="./', () => `="${base}/`)
    .replace('name="base-path" content=""', () => `name="base-path" content="${base}"`);
}

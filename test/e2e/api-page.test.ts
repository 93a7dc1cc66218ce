import { expect, test } from '@jest/globals';
import { useCluster } from '../support/use-cluster.ts';

const cluster = useCluster({ runners: 0, summarizers: 0 });

test.each([
  '/',
  '/new',
  '/runners',
  '/projects/shop',
  '/usage',
  '/tokens',
  '/tasks/0123456789abcdef',
])('the page is served at %s with no token, under a strict policy', async (path) => {
  const page = await fetch(cluster.url + path);
  expect(page.headers.get('content-type')).toBe('text/html; charset=utf-8');
  expect(page.headers.get('cache-control')).toBe('no-cache');
  const policy = page.headers.get('content-security-policy');
  expect(policy).toContain("default-src 'self';img-src 'self' data:;");
  expect(policy).not.toMatch(/unsafe|upgrade-insecure/);

  const script = await fetch(cluster.url + /src="([^"]+\.js)"/.exec(await page.text())![1]);
  expect(script.headers.get('content-type')).toContain('javascript');
  expect(script.headers.get('cache-control')).toContain('immutable');
});

test("no file outside the page's folder is served", async () => {
  for (const path of [
    '/main.js',
    '/assets/..%2f..%2fmain.js',
    '/%2e%2e%2fmain.js',
    '/assets/%00',
  ]) {
    expect((await cluster.request(path)).status).toBe(404);
  }
});

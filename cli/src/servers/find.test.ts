import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { mkdir, mkdtemp, readdir, readFile, realpath, rm, writeFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterEach, beforeEach, expect, jest, test } from '@jest/globals';
import { execa } from 'execa';
import { findServer } from './find.ts';

let home: string;
let env: Record<string, string>;

beforeEach(async () => {
  jest.spyOn(console, 'error').mockImplementation(() => undefined);
  home = await realpath(await mkdtemp(join(tmpdir(), 'debrief-find-')));
  env = { HOME: home, PATH: join(home, 'bin') };
});
afterEach(() => rm(home, { recursive: true, force: true }));

async function program(path: string, script = '') {
  await mkdir(dirname(join(home, path)), { recursive: true });
  await writeFile(join(home, path), `#!/bin/sh\nPATH=/usr/bin:/bin\n${script}`, { mode: 0o755 });
  return join(home, path);
}

/** A package manager that notes its arguments, and makes the program under `prefix`. */
const installing = (prefix: string) =>
  `echo "$@" >> "$HOME/calls"; mkdir -p "${prefix}/bin"; touch "${prefix}/bin/redis-server"`;
const calls = async () => (await readFile(join(home, 'calls'), 'utf8')).trim().split('\n');
const cached = () => readdir(join(home, '.cache/debrief'));

test('a server on PATH comes first, and Valkey will do', async () => {
  await program('bin/micromamba', 'exit 1');
  const valkey = await program('bin/valkey-server');
  expect(await findServer('redis-server', env)).toBe(valkey);
});

test.each([
  ['micromamba', '$4'],
  ['conda', '$4'],
  ['pixi', '$PIXI_HOME'],
])('%s installs from conda-forge, once', async (manager, prefix) => {
  await program(`bin/${manager}`, installing(prefix));
  const path = await findServer('redis-server', env);
  expect(await findServer('redis-server', { ...env, DEBRIEF_HOME: '/elsewhere' })).toBe(path);
  expect(await calls()).toEqual([expect.stringContaining('--channel conda-forge redis-server=')]);
});

test('callers at the same moment agree on one whole install', async () => {
  await program('bin/mamba', installing('$4'));
  const paths = await Promise.all([1, 2, 3, 4].map(() => findServer('redis-server', env)));
  expect(new Set(paths).size).toBe(1);
  expect(await cached()).toHaveLength(2);
});

test('an install that stops half-way is never used, nor one that was deleted', async () => {
  await program('bin/micromamba', `${installing('$4')}; kill -9 $$`);
  await expect(findServer('redis-server', env)).rejects.toThrow('could neither find nor fetch');
  expect(await cached()).toEqual([]);

  await program('bin/micromamba', installing('$4'));
  await rm(await findServer('redis-server', env));
  await findServer('redis-server', env);
  expect(await calls()).toHaveLength(3);
});

test('with no way to get it, the error gives an install line and the Docker alternative', async () => {
  await expect(findServer('redis-server', env)).rejects.toThrow(
    /To install it:\n {2}\S.*\n.*\n {2}docker run .*\n {2}export REDIS_URL=/,
  );
});

test("mongod comes from MongoDB's downloads, and only with the right checksum", async () => {
  await program('release/bin/mongod', 'echo downloaded');
  const tar = await execa('tar', ['-czf', '-', 'release'], { cwd: home, encoding: 'buffer' });
  let md5 = '0'.repeat(32);
  const requests: string[] = [];
  const mirror = createServer(({ url = '' }, reply) => {
    requests.push(url);
    reply.end(url.endsWith('.md5') ? md5 : tar.stdout);
  }).listen(0, '127.0.0.1');
  await once(mirror, 'listening');

  // The library reads the process's own variables, so it gets a process with only these.
  const source = new URL('./find.ts', import.meta.url).href;
  const script = `console.log(await (await import('${source}')).findServer('mongod', process.env))`;
  const find = () =>
    execa(process.execPath, ['--import', 'tsx', '--input-type', 'module', '--eval', script], {
      reject: false,
      extendEnv: false,
      env: {
        ...env,
        MONGOMS_DOWNLOAD_MIRROR: `http://127.0.0.1:${(mirror.address() as AddressInfo).port}`,
        MONGOMS_USE_HTTP: '1',
      },
    });
  try {
    expect((await find()).stderr).toMatch(/MD5[\s\S]*could neither find nor fetch/);
    md5 = createHash('md5').update(tar.stdout).digest('hex');
    const path = (await find()).stdout.split('\n').at(-1)!;
    expect((await execa(path)).stdout).toBe('downloaded');
    expect(requests[0]).toMatch(/mongodb-.*-8\.0\.\d+\.tgz$/);
    expect((await find()).stdout).toBe(path);
    expect(requests).toHaveLength(4);
  } finally {
    mirror.close();
  }
});

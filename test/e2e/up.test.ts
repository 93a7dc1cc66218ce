import { once } from 'node:events';
import { mkdir, readdir, readFile, rm, stat, writeFile } from 'node:fs/promises';
import { type AddressInfo, createServer } from 'node:net';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, test } from '@jest/globals';
import { Redis } from 'ioredis';
import { mongo } from 'mongoose';
import { launchUp, pathWithServers, runProgram, scratchFolder, type Up } from '../support/cli.ts';
import { cleanEnv, DEBRIEF, isAlive, launch } from '../support/processes.ts';
import { startMongo, startRedis } from '../support/servers.ts';
import { byRun, finish, SHELL_AGENTS, shellTask } from '../support/shell-agent.ts';
import { until } from '../support/wait.ts';

const ANSWER_LINE = /another terminal:\n(.*)\n/;

let dir: string;
let home: string;
let ups: Up[];

beforeEach(async () => {
  dir = await scratchFolder();
  home = join(dir, "Debrief's home");
  ups = [];
  await writeFile(join(dir, 'agents.json'), JSON.stringify(SHELL_AGENTS));
});
afterEach(async () => {
  for (const up of ups) up.destroy();
  await rm(dir, { recursive: true, force: true, maxRetries: 10 });
});

async function startUp(flags: string[] = [], extra: Record<string, string> = {}) {
  const env = cleanEnv(dir, {
    PATH: await pathWithServers(),
    DEBRIEF_HOME: home,
    DEBRIEF_PORT: '0',
    DEBRIEF_AGENTS_FILE: 'agents.json',
    ...extra,
  });
  const up = launchUp([process.execPath, DEBRIEF, 'up', ...flags], { env, cwd: dir });
  ups.push(up);
  return up;
}

/** Another terminal: another folder, and none of the first one's variables. */
const paste = (line: string) => runProgram(['sh', '-c', line], { cwd: '/', env: cleanEnv(dir) });
const serverOf = (up: Up, name: RegExp) => up.processes().find(({ args }) => name.test(args))!;
const REDIS = /(redis|valkey)-server/;

test('the demo asks, takes the pasted answer and is merged; Ctrl-C leaves nothing', async () => {
  const up = await startUp(['--demo']);
  const [, line] = await up.waitForOutput(ANSWER_LINE);
  expect(await paste(line!)).toMatchObject({ exitCode: 0 });
  await up.waitForOutput(/done.*Demo[\s\S]*Summary\n.*greeting\.txt[\s\S]*was merged/);
  expect(await readFile(join(home, 'demo/greeting.txt'), 'utf8')).toBe('Hello, world!\n');

  expect(await up.ctrlC()).toMatchObject({ exitCode: 0, stderr: '' });
  await until('every process to end', () => up.survivors().length === 0);
  expect(await readdir(join(home, 'processes'))).toEqual([]);

  const { client } = await (await startUp(['--demo'])).ready();
  expect((await client.listTasks()).data).toMatchObject([
    { status: 'done', landing: { state: 'merged' } },
  ]);
});

test('its servers are on loopback, behind passwords that no one else can read', async () => {
  const up = await startUp();
  await up.ready();
  const password = (await readFile(join(home, 'mongodb-password'), 'utf8')).trim();
  expect(JSON.stringify(up.processes())).not.toMatch(/[0-9a-f]{48}/);
  for (const name of ['token', 'mongodb-password', 'api.json']) {
    expect((await stat(join(home, name))).mode & 0o777).toBe(0o600);
  }

  const [, mongoPort] = /--bind_ip 127\.0\.0\.1 --port (\d+)/.exec(serverOf(up, /mongod/).args)!;
  const listWith = async (user: string) => {
    const client = new mongo.MongoClient(`mongodb://${user}127.0.0.1:${mongoPort}`);
    return client
      .db('debrief')
      .listCollections()
      .toArray()
      .finally(() => client.close());
  };
  await expect(listWith('')).rejects.toThrow(/auth/i);
  expect(await listWith(`debrief:${password}@`)).not.toEqual([]);

  const [, redisPort] = /127\.0\.0\.1:(\d+)/.exec(serverOf(up, REDIS).args)!;
  const redis = new Redis(Number(redisPort), '127.0.0.1', { retryStrategy: null });
  const [error] = await once(redis, 'error');
  redis.disconnect();
  expect(String(error)).toContain('NOAUTH');
});

test('after SIGKILL, a restart stops its own orphans only, and finds the data', async () => {
  const first = await startUp(['--demo']);
  const { token } = await first.ready();
  const [, line] = await first.waitForOutput(ANSWER_LINE);
  const orphans = [serverOf(first, /mongod/).pid, serverOf(first, REDIS).pid];
  process.kill(first.pid, 'SIGKILL');
  await until('it to die', () => !isAlive(first.pid));
  expect(orphans.filter(isAlive)).toEqual(orphans);

  // As if a server's process id had since gone to another program.
  const stranger = launch(['sleep', '600'], cleanEnv(dir));
  const record = await readFile(join(home, 'processes', `server-${orphans[0]}`));
  await writeFile(join(home, 'processes', `server-${stranger.pid}`), record);

  const second = await startUp(['--demo']);
  expect((await second.ready()).token).toBe(token);
  expect([first.survivors(), isAlive(stranger.pid)]).toEqual([[], true]);
  await stranger.end();
  expect((await second.waitForOutput(ANSWER_LINE))[1]).toBe(line);
  await paste(line!);
  await second.waitForOutput(/Summary/);
});

test('Ctrl-C in the middle of a run keeps its work, and the next start goes on with it', async () => {
  const first = await startUp();
  const started = join(dir, 'started');
  const script = byRun(
    `echo kept > a.txt; touch '${started}'; sleep 600`,
    finish('$WORK').replace("$WORK'", `'"$(cat a.txt)"`),
  );
  const { id } = await (await first.ready()).client.createTask(shellTask(script));
  await until('the agent to start', () => stat(started));
  expect((await first.ctrlC()).exitCode).toBe(0);
  await until('every process to end', () => first.survivors().length === 0);

  const { client } = await (await startUp()).ready();
  expect(await client.waitForTask(id)).toMatchObject({ status: 'done', summary: 'kept' });
  expect((await client.listRuns(id)).data[1]).toMatchObject({ reason: 'shutdown' });
});

test('closing its terminal stops the servers too', async () => {
  const up = await startUp();
  await up.ready();
  process.kill(-up.pid, 'SIGHUP');
  expect((await up.child).exitCode).toBe(0);
  await until('every process to end', () => up.survivors().length === 0);
});

test('a server that dies is started again', async () => {
  const up = await startUp();
  const { client } = await up.ready();
  for (const name of [/mongod/, REDIS]) process.kill(serverOf(up, name).pid, 'SIGKILL');
  const create = () => client.createTask(shellTask(finish()), { idempotencyKey: 'once' });
  const { id } = await until('the task to be taken', create);
  expect(await client.waitForTask(id)).toMatchObject({ status: 'done' });
  await up.ctrlC();
  await until('every process to end', () => up.survivors().length === 0);
});

test('of two started together on one home, one runs and the other says so', async () => {
  const pair = [await startUp(), await startUp()];
  const loser = await Promise.race(pair.map(async (up) => ({ up, result: await up.child })));
  expect(loser.result).toMatchObject({
    exitCode: 1,
    all: expect.stringMatching(/^Debrief is already running.*\n$/),
  });
  const { client } = await pair.find((up) => up !== loser.up)!.ready();
  expect((await client.listRunners()).data).toHaveLength(1);
});

test('a busy port gets a plain message, and the servers are stopped again', async () => {
  const busy = createServer().listen(0, '127.0.0.1');
  await once(busy, 'listening');
  const up = await startUp([], { DEBRIEF_PORT: `${(busy.address() as AddressInfo).port}` });
  const result = await up.child;
  busy.close();
  expect(result).toMatchObject({ exitCode: 1, all: expect.stringMatching(/^.*DEBRIEF_PORT.*\n$/) });
  expect(await readdir(join(home, 'processes'))).toEqual([]);
});

test("a server that cannot start is reported in that server's own words", async () => {
  await mkdir(join(dir, 'bin'));
  await writeFile(join(dir, 'bin/mongod'), '#!/bin/sh\necho "needs a CPU with AVX"; exit 3', {
    mode: 0o755,
  });
  const up = await startUp([], { PATH: await pathWithServers(join(dir, 'bin')) });
  expect(await up.child).toMatchObject({
    exitCode: 1,
    all: expect.stringMatching(/did not start \(3\).*\nneeds a CPU with AVX\n$/),
  });
});

test('given URLs and tokens, it starts no server, and its token goes to no other address', async () => {
  const [mongod, redis] = await Promise.all([startMongo(dir), startRedis(dir)]);
  try {
    const env = { MONGODB_URL: mongod.url, REDIS_URL: redis.url, PATH: cleanEnv(dir).PATH };
    const up = await startUp([], {
      ...env,
      DEBRIEF_TOKEN: 'ann:first-secret-0123456789,bob:second-secret-0123456789',
    });
    const { url } = await up.ready();
    expect(up.processes().filter(({ args }) => /mongod|-server/.test(args))).toEqual([]);

    const run = (DEBRIEF_URL: string) =>
      runProgram([process.execPath, DEBRIEF, 'run', 'Work', '--json'], {
        cwd: dir,
        env: cleanEnv(dir, { DEBRIEF_HOME: home, DEBRIEF_URL }),
      });
    expect((await run(url.replace('127.0.0.1', 'localhost'))).stdout).toContain(
      '"created_by":"ann"',
    );
    expect((await run(`http://127.0.0.1:${redis.port}`)).stderr).toContain(
      'set DEBRIEF_URL and DEBRIEF_TOKEN',
    );
    process.kill(up.pid, 'SIGTERM');
    expect((await up.child).exitCode).toBe(0);
  } finally {
    await Promise.all([mongod.kill(), redis.kill()]);
  }
});

// No Docker engine is needed: each service's command runs here, with the variables that the file
// gives it. Only the addresses are changed, to free ports on loopback.
import { mkdir, readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { findServer } from '@debrief/cli/servers/find';
import { createClient } from '@debrief/shared/client';
import { afterAll, expect, test } from '@jest/globals';
import { Redis } from 'ioredis';
import { mongo } from 'mongoose';
import { parse } from 'yaml';
import { runProgram, scratchFolder } from '../support/cli.ts';
import {
  cleanEnv,
  DEBRIEF,
  freePort,
  launch,
  ROOT,
  type TestProcess,
} from '../support/processes.ts';
import { until } from '../support/wait.ts';

const DOT_ENV: Record<string, string> = {
  MONGODB_PASSWORD: 'mongo0123456789',
  REDIS_PASSWORD: 'redis0123456789',
  DEBRIEF_TOKEN: 'token0123456789abcdef',
  OPENAI_API_KEY: 'made-up-key',
  DEBRIEF_PASS_ENV: 'NPM_TOKEN',
  NPM_TOKEN: 'made-up-npm-token',
};

/** Compose's `${NAME:-default}` and `${NAME:?error}`, the innermost first. */
function interpolate(text: string): string {
  const next = text.replace(/\$\{(\w+):([-?])([^${}]*)\}/g, (_, name, kind, rest) => {
    if (kind === '?') expect(DOT_ENV).toHaveProperty(name);
    return DOT_ENV[name] ?? rest;
  });
  return next === text ? text : interpolate(next);
}

const ports = { mongo: await freePort(), redis: await freePort(), api: await freePort() };
const file = interpolate(await readFile(join(ROOT, 'docker-compose.yml'), 'utf8'))
  .replace('@mongo:27017', `@127.0.0.1:${ports.mongo}`)
  .replace('@redis:6379', `@127.0.0.1:${ports.redis}`)
  .replace('0.0.0.0', '127.0.0.1')
  .replaceAll('7420', `${ports.api}`);
const { services, configs } = parse(file, { merge: true });

const dir = await scratchFolder();
const running: TestProcess[] = [];
afterAll(async () => {
  await Promise.all(running.map((each) => each.end('SIGKILL')));
  await rm(dir, { recursive: true, force: true, maxRetries: 10 });
});

/** A variable with no value comes from .env, or is left unset. `environment` overrides `env_file`. */
function environmentOf(name: string, home = dir): Record<string, string | undefined> {
  const { environment, env_file } = services[name];
  const given = Object.entries<string | null>(environment);
  return cleanEnv(home, {
    ...(env_file?.[0].path === '.env' && DOT_ENV),
    ...Object.fromEntries(given.map(([key, value]) => [key, value ?? DOT_ENV[key]])),
  });
}

async function startContainer(name: string, argv: string[], ready: RegExp) {
  const home = join(dir, `${name}-${running.length}`);
  await mkdir(home, { recursive: true });
  const container = launch(argv, environmentOf(name, home), home);
  running.push(container);
  await container.waitForOutput(ready);
  return container;
}

/** Does what the official image does with its two variables. */
async function startMongo() {
  const flags = ['--auth', '--dbpath', '.', '--port', `${ports.mongo}`, '--nounixsocket'];
  await startContainer(
    'mongo',
    [await findServer('mongod', process.env), ...flags],
    /Waiting for conn/,
  );
  const { MONGO_INITDB_ROOT_USERNAME: createUser, MONGO_INITDB_ROOT_PASSWORD: pwd } =
    services.mongo.environment;
  const client = new mongo.MongoClient(`mongodb://127.0.0.1:${ports.mongo}`);
  await client.db('admin').command({ createUser, pwd, roles: ['root'] });
  await client.close();
}

async function startRedis() {
  const [{ source, target }] = services.redis.configs;
  expect(services.redis.command).toEqual(['redis-server', target]);
  await writeFile(join(dir, 'redis.conf'), configs[source].content);
  const argv = [await findServer('redis-server', process.env), join(dir, 'redis.conf')];
  await startContainer(
    'redis',
    [...argv, '--port', `${ports.redis}`, '--bind', '127.0.0.1'],
    /Ready to accept/,
  );
}

function startService(name: string) {
  const [program, ...args] = services[name].command;
  expect(program).toBe('debrief');
  return startContainer(name, [DEBRIEF, ...args], /"msg":"ready"/);
}

test('only the API publishes a port, on loopback, and no service of ours is root', () => {
  const published = Object.values<{ ports?: string[] }>(services).flatMap(
    (each) => each.ports ?? [],
  );
  expect(published).toEqual([`127.0.0.1:${ports.api}:${ports.api}`]);
  for (const name of ['api', 'runner', 'summarizer']) expect(services[name].user).toBe('node');
});

test("runners get the agents' settings from .env, but not the API's token", () => {
  expect(environmentOf('runner')).toMatchObject({
    CODEX_API_KEY: 'made-up-key',
    DEBRIEF_PASS_ENV: 'NPM_TOKEN',
    NPM_TOKEN: 'made-up-npm-token',
    DEBRIEF_TOKEN: '',
  });
});

test("the summarizer's image has claude, and mongod is set to start on any kernel", () => {
  expect(services.summarizer.build.target).toBe('runner');
  expect(services.mongo.environment.GLIBC_TUNABLES).toBe('glibc.pthread.rseq=1');
});

test("the file's commands and variables make a working Debrief, with two runners", async () => {
  const healthCheck = async () =>
    (await runProgram(services.api.healthcheck.test.slice(1), { env: environmentOf('api') }))
      .exitCode;
  expect(await healthCheck()).toBe(1);

  await Promise.all([startMongo(), startRedis()]);
  const ours = [];
  for (const name of ['api', 'summarizer', 'runner', 'runner']) ours.push(await startService(name));
  expect(await healthCheck()).toBe(0);

  const redis = new Redis(services.api.environment.REDIS_URL);
  const memory = await redis.info('memory').finally(() => redis.disconnect());
  expect(memory).toContain('maxmemory_policy:noeviction');

  const client = createClient({
    url: services.api.environment.DEBRIEF_URL,
    token: DOT_ENV.DEBRIEF_TOKEN,
  });
  await until('both runners', async () => (await client.listRunners()).data.length === 2);
  const { id } = await client.createTask({ instructions: 'Greet', agent: { type: 'demo' } });
  await client.waitForTask(id);
  await client.answer(id, { answer: 'French' });
  expect(await client.waitForTask(id)).toMatchObject({ status: 'done' });

  expect(await Promise.all(ours.map((service) => service.end('SIGTERM')))).toEqual([0, 0, 0, 0]);
});

// Real mongod, Redis and services, each a process of its own, in one scratch folder.
import { mkdir, mkdtemp, realpath, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createClient, type CreateTask, type Task } from '@debrief/shared/client';
import { mongo } from 'mongoose';
import { cleanEnv, DEBRIEF, freePort, launch, type TestProcess } from './processes.ts';
import { startMongo, startRedis } from './servers.ts';
import { SHELL_AGENTS } from './shell-agent.ts';
import { until } from './wait.ts';

type Env = Record<string, string | undefined>;
type RawRequest = Omit<RequestInit, 'headers'> & { headers?: Record<string, string> };

export interface ClusterOptions {
  /** For every service. */
  env?: Env;
  /** Own commands, besides the shell agents. */
  agents?: Record<string, { command: string[]; format?: string; protocol?: 'acp' }>;
  /** How many to start at once; 1 by default. There is always one API. */
  runners?: number;
  summarizers?: number;
}

export type Cluster = Awaited<ReturnType<typeof startCluster>>;
export type TestService = TestProcess & { home: string };

export const TOKEN = 'test-token-0123456789';

export async function startCluster({
  env = {},
  agents,
  runners = 1,
  summarizers = 1,
}: ClusterOptions = {}) {
  const dir = await realpath(await mkdtemp(join(tmpdir(), 'debrief-test-')));
  const [mongod, redis] = await Promise.all([startMongo(dir), startRedis(dir)]);
  const agentsFile = join(dir, 'agents.json');
  await writeFile(agentsFile, JSON.stringify({ ...SHELL_AGENTS, ...agents }));
  const settings = {
    MONGODB_URL: mongod.url,
    REDIS_URL: redis.url,
    DEBRIEF_TOKEN: `tester:${TOKEN}`,
    DEBRIEF_AGENTS_FILE: agentsFile,
    ...env,
  };

  const services: TestProcess[] = [];
  let homes = 0;
  /** Each service gets a HOME of its own, unless `extra` names one. */
  async function startService(name: string, extra: Env = {}): Promise<TestService> {
    homes += 1;
    const home = extra.HOME ?? join(dir, `${name}-${homes}`);
    await mkdir(home, { recursive: true });
    const service = launch(
      [process.execPath, DEBRIEF, name],
      cleanEnv(home, { ...settings, ...extra }),
      dir,
    );
    services.push(service);
    await service.waitForOutput(/"msg":"ready"/);
    return { ...service, home };
  }
  async function startApi(extra: Env = {}) {
    const port = extra.DEBRIEF_PORT ?? `${await freePort()}`;
    const url = `http://127.0.0.1:${port}`;
    const service = await startService('api', { ...extra, DEBRIEF_PORT: port });
    return { ...service, port, url, client: createClient({ url, token: TOKEN }) };
  }
  const startRunner = (extra?: Env) => startService('runner', extra);
  const startSummarizer = (extra?: Env) => startService('summarizer', extra);

  const driver = new mongo.MongoClient(mongod.url);
  async function stop() {
    await Promise.all(services.map((service) => service.end('SIGKILL')));
    await driver.close();
    await Promise.all([mongod.kill(), redis.kill()]);
    await rm(dir, { recursive: true, force: true, maxRetries: 10 });
  }

  const started = await Promise.all([
    startApi(),
    Promise.all(Array.from({ length: runners }, () => startRunner())),
    Promise.all(Array.from({ length: summarizers }, () => startSummarizer())),
  ]).catch(async (error: unknown) => {
    await stop();
    throw error;
  });
  const [api] = started;
  const { client, url } = api;

  async function waitForTask(
    id: string,
    wanted: (task: Task) => unknown = (task) => task.status !== 'working',
  ) {
    let last: Task | undefined;
    return until('a task', async () => {
      last = await client.getTask(id);
      return wanted(last) ? last : undefined;
    }).catch((cause: unknown) => {
      const seen = JSON.stringify({ ...last, instructions: undefined });
      throw new Error(`Task ${id} never met ${String(wanted)}. Last seen: ${seen}`, { cause });
    });
  }

  return {
    dir,
    url,
    client,
    settings,
    mongod,
    redis,
    /** The raw database, for seeding and for looking behind the API. */
    db: driver.db(),
    api,
    runners: started[1],
    summarizers: started[2],
    startApi,
    startRunner,
    startSummarizer,
    /** Waits until the task is as wanted; by default, until it is no longer working. */
    waitForTask,
    /** Creates a task, and waits until it is no longer working. */
    runTask: async (task: CreateTask) => waitForTask((await client.createTask(task)).id),
    /** A raw request, with the token. */
    request: (path: string, init: RawRequest = {}) =>
      fetch(url + path, {
        ...init,
        headers: {
          authorization: `Bearer ${TOKEN}`,
          'content-type': 'application/json',
          ...init.headers,
        },
      }),
    stop,
  };
}

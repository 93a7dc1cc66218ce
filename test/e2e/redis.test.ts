import { once } from 'node:events';
import type { AddressInfo } from 'node:net';
import { createServer } from 'node:tls';
import { connectRedis } from '@debrief/shared/queue';
import { createLogger } from '@debrief/shared/service';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { Redis } from 'ioredis';
import { cliOf } from '../support/cli.ts';
import { expectProblem } from '../support/http.ts';
import { startProxy } from '../support/proxy.ts';
import { startRedis } from '../support/servers.ts';
import { finish, shellTask } from '../support/shell-agent.ts';
import { useCluster } from '../support/use-cluster.ts';
import { until } from '../support/wait.ts';

const cluster = useCluster({ runners: 0, env: { DEBRIEF_LEASE_SECONDS: '6' } });
const log = createLogger('test', 'silent');
let redis: Redis;
beforeAll(() => {
  redis = new Redis(cluster.redis.url);
});
afterAll(() => redis.disconnect());

const QUEUE = 'bull:runs-claude';
const isQueued = async (id: string) =>
  (await redis.zscore(`${QUEUE}:prioritized`, `${id}-1`)) !== null;

async function queueTask() {
  const { id } = await cluster.client.createTask({ instructions: 'No runner has this agent.' });
  await until('the job', () => isQueued(id));
  return id;
}

async function urlOfUser(name: string, rights: string) {
  await redis.call('ACL', 'SETUSER', name, 'on', '>made-up', ...rights.split(' '));
  return `redis://${name}:made-up@127.0.0.1:${cluster.redis.port}`;
}

test('a job whose data has outlived its place in the queue is sent again', async () => {
  const id = await queueTask();
  await redis.zrem(`${QUEUE}:prioritized`, `${id}-1`);
  await until('the job again', () => isQueued(id));
});

test('the job of a task that is cancelled or deleted goes, with no runner to take it', async () => {
  const [cancelled, deleted] = [await queueTask(), await queueTask()];
  await cluster.client.cancel(cancelled);
  await cluster.client.deleteTask(deleted);
  const keys = [cancelled, deleted].map((id) => `${QUEUE}:${id}-1`);
  await until('the jobs to go', async () => (await redis.exists(keys)) === 0);
  expect([await isQueued(cancelled), await isQueued(deleted)]).toEqual([false, false]);
});

test('a user with the rights that the docs name, and no INFO, can run a task', async () => {
  const REDIS_URL = await urlOfUser('careful', '~bull:* &debrief:* +@all -@dangerous');
  const runner = await cluster.startRunner({ REDIS_URL });
  expect((await cluster.runTask(shellTask(finish()))).status).toBe('done');
  expect(await runner.end()).toBe(0);
});

test.each([
  ['keys', '~app:* &* +@all'],
  ['channels', '~* resetchannels +@all'],
])('a user without our %s is refused at start, and by doctor', async (name, rights) => {
  const env = { REDIS_URL: await urlOfUser(name, rights) };
  await expect(cluster.startRunner(env)).rejects.toThrow('REDIS_URL: its user lacks a right');
  const { all, exitCode } = await cliOf(cluster).debrief(['doctor'], { env });
  expect([all, exitCode]).toEqual([expect.stringContaining('its user lacks a right'), 1]);
});

test('a Redis at maxmemory is named by /readyz and by the tasks, which run once it has room', async () => {
  const runner = await cluster.startRunner();
  await redis.config('SET', 'maxmemory', '1');
  const problem = await expectProblem(fetch(`${cluster.url}/readyz`), 503, 'unavailable');
  expect(problem.detail).toContain('maxmemory');
  const { id } = await cluster.client.createTask(shellTask(finish()));
  const waiting = await cluster.waitForTask(id, (task) => task.error?.includes('maxmemory'));
  expect(waiting).toMatchObject({ state: 'queued', state_reason: 'queue_unavailable' });
  const filter = { state_reason: 'queue_unavailable' } as const;
  expect((await cluster.client.listTasks(filter)).data).toMatchObject([{ id }]);
  expect((await cluster.client.getStats(filter)).counts.working).toBe(1);

  await redis.config('SET', 'maxmemory', '0');
  expect((await cluster.waitForTask(id)).status).toBe('done');
  await runner.end();
});

test('both streams tell when Redis stops taking jobs and when it is back, with no write', async () => {
  const runner = await cluster.startRunner();
  const { id } = await cluster.client.createTask(shellTask('false', 'shell-codex'));
  await cluster.waitForTask(id);
  // Queued for a retry that is an hour away, which stops nothing but its job.
  const backoff_until = new Date(Date.now() + 3_600_000).toISOString();
  const queued = { state: 'queued', status: 'working', state_reason: 'api_error', backoff_until };
  await cluster.db.collection('tasks').updateOne({ id }, { $set: queued });

  const stop = new AbortController();
  const streams = [cluster.client.taskEvents(id, stop), cluster.client.changes(stop)];
  const latest: { rev: number; state_reason?: string }[] = [];
  const reading = streams.map(async (events, at) => {
    for await (const { event, data } of events) {
      if (event === 'task' && data.id === id) latest[at] = data;
    }
  });
  const bothSay = (reason: string) =>
    until(reason, () => [0, 1].every((at) => latest[at]?.state_reason === reason));
  await redis.config('SET', 'maxmemory', '1');
  await bothSay('queue_unavailable');
  const { rev } = latest[0]!;
  await redis.config('SET', 'maxmemory', '0');
  await bothSay('api_error');
  expect(latest).toMatchObject([{ rev }, { rev }]);
  stop.abort();
  await Promise.all([...reading, runner.end(), cluster.client.cancel(id)]);
});

test('work goes on when the primary and the replica swap behind one address', async () => {
  const [first, second] = await Promise.all([startRedis(cluster.dir), startRedis(cluster.dir)]);
  const address = await startProxy(first.port);
  const env = {
    REDIS_URL: `redis://127.0.0.1:${address.port}`,
    MONGODB_URL: `${cluster.mongod.url}-failover`,
  };
  const services = await Promise.all([
    cluster.startApi(env),
    cluster.startRunner(env),
    cluster.startSummarizer(env),
  ]);
  address.redirect(second.port);
  const demoted = new Redis(first.url);
  await demoted.replicaof('127.0.0.1', second.port).finally(() => demoted.disconnect());

  const [{ client }] = services;
  const { id } = await client.createTask(shellTask(finish()));
  expect((await client.waitForTask(id)).status).toBe('done');
  await Promise.all([...services.map((each) => each.end('SIGKILL')), first.kill(), second.kill()]);
  await address.close();
});

test("an installation in another database hears nothing of this one's tasks", async () => {
  const other = await cluster.startApi({
    REDIS_URL: `${cluster.redis.url}/1`,
    MONGODB_URL: `${cluster.mongod.url}-other`,
  });
  const ids: string[] = [];
  const createInEach = async () => {
    ids.push(await queueTask());
    ids.push((await other.client.createTask({ instructions: 'Its own.' })).id);
  };
  let created: Promise<void> | undefined;
  const events = other.client.changes({ onConnection: () => void (created ??= createInEach()) });
  const { value: first } = await events.next();
  await Promise.all([created, events.return(undefined)]);
  expect(first).toMatchObject({ event: 'task', data: { id: ids[1] } });
  await other.end();
});

test.each(['99', 'jobs'])('the database "%s" is refused at start', async (database) => {
  await expect(connectRedis(`${cluster.redis.url}/${database}`, log)).rejects.toThrow(
    /^REDIS_URL: .*(out of range|must be a number)/,
  );
});

test("rediss:// sends the server's name", async () => {
  const names: string[] = [];
  const server = createServer({
    SNICallback(name, done) {
      names.push(name);
      done(new Error('This server has no certificate.'));
    },
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `rediss://localhost:${(server.address() as AddressInfo).port}`;
  await expect(connectRedis(url, log, { family: 4 })).rejects.toThrow('REDIS_URL');
  server.close();
  expect(names[0]).toBe('localhost');
});

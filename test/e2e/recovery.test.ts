import { existsSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { CreateTask } from '@debrief/shared/client';
import { afterEach, expect, test } from '@jest/globals';
import { logOf, pidsIn, runsOf, waitForLog } from '../support/artifacts.ts';
import type { TestService } from '../support/cluster.ts';
import { createRepo, git } from '../support/git.ts';
import { cleanEnv, DEBRIEF, isAlive, launch } from '../support/processes.ts';
import { startProxy } from '../support/proxy.ts';
import { ask, byRun, finish, shellTask, waitForFile } from '../support/shell-agent.ts';
import { useCluster } from '../support/use-cluster.ts';
import { until } from '../support/wait.ts';

const cluster = useCluster({
  runners: 0,
  env: { DEBRIEF_LEASE_SECONDS: '4', DEBRIEF_CHECKPOINT_SECONDS: '0.3' },
});

const runners: TestService[] = [];
async function startRunner(env = {}) {
  runners.push(await cluster.startRunner(env));
  return runners.at(-1)!;
}
afterEach(() => Promise.all(runners.splice(0).map((runner) => runner.end('SIGKILL'))));

const HANG =
  'echo pid=$$; setsid sleep 300 & echo pid=$!; env -i sleep 300 & echo pid=$!; echo started; wait';

async function start(script: string, fields: Partial<CreateTask> = {}) {
  const { id } = await cluster.client.createTask({ ...shellTask(script), ...fields });
  return { id, pids: pidsIn((await waitForLog(cluster, id, /^[^]*started/))[0]) };
}
const allGone = (pids: number[]) => until('the processes to go', () => !pids.some(isAlive));
const reasonsOf = async (id: string) =>
  (await runsOf(cluster, id)).map((run) => run.reason ?? run.outcome);

test('a killed runner leaves no process, and another goes on from its last checkpoint', async () => {
  const first = await startRunner();
  const { id, pids } = await start(byRun(`echo half > work; ${HANG}`, `cat work; ${finish()}`), {
    repo: { url: createRepo(cluster.dir) },
  });
  await cluster.waitForTask(id, (task) => task.git?.files_changed === 1);
  await first.end('SIGKILL');
  expect(pids).toHaveLength(3);
  await allGone(pids);
  await until(
    'its folder to go',
    () => readdirSync(join(first.home, '.debrief/runners')).length === 0,
  );

  await startRunner();
  expect((await cluster.waitForTask(id)).status).toBe('done');
  expect(await logOf(cluster, id)).toMatch(/^half/);
  expect(await reasonsOf(id)).toEqual(['runner_lost', 'completed']);
});

test('a runner that was paused past its lease changes nothing when it goes on', async () => {
  const paused = await startRunner();
  const [url, gate] = [createRepo(cluster.dir), join(cluster.dir, 'paused')];
  const script = byRun(
    `echo pid=$$ started; ${waitForFile(gate)}; echo old > work; ${finish('Old.')}`,
    `echo new > work; ${finish('New.')}`,
  );
  const { id, pids } = await start(script, { repo: { url, push: true } });
  paused.signal('SIGSTOP');
  writeFileSync(gate, '');
  await allGone(pids);
  await startRunner();
  const done = await cluster.waitForTask(id);
  const oldLog = await logOf(cluster, id, { run: 1 });

  paused.signal('SIGCONT');
  await paused.waitForOutput(/its result was dropped/);
  expect(await cluster.client.getTask(id)).toEqual(done);
  expect(done).toMatchObject({ status: 'done', summary: 'New.' });
  expect(await logOf(cluster, id, { run: 1 })).toBe(oldLog);
  expect(git(url, 'show', `debrief/${id}:work`)).toBe('new');
  expect(await reasonsOf(id)).toEqual(['runner_lost', 'completed']);
});

test("a paused runner's agent is killed before another may start", async () => {
  const paused = await startRunner();
  const alive =
    'for p in $(cat $PIDS); do grep -qs "^State:.[^Z]" /proc/$p/status && echo alive; done';
  const script = `PIDS=${cluster.dir}/pids; ${byRun(`echo $$ > $PIDS; ${HANG}`, `${alive}; echo checked`)}`;
  const { id } = await start(script);
  await startRunner();
  paused.signal('SIGSTOP');
  await cluster.waitForTask(id);
  expect(await logOf(cluster, id)).toBe('checked\n');
});

test('a runner that hears of its claim after the lease has run out starts no agent', async () => {
  const proxy = await startProxy(cluster.mongod.port);
  const late = await startRunner({ MONGODB_URL: `mongodb://127.0.0.1:${proxy.port}/debrief` });
  proxy.afterText('lease_ms', () => proxy.freeze());
  const started = join(cluster.dir, 'started-late');
  const { id } = await cluster.client.createTask(shellTask(byRun(`touch ${started}`, finish())));
  await cluster.waitForTask(id, ({ state }) => state === 'running');
  await startRunner();
  await cluster.waitForTask(id);

  proxy.thaw();
  await late.waitForOutput(/its result was dropped/).finally(() => proxy.close());
  expect(existsSync(started)).toBe(false);
  expect(await reasonsOf(id)).toEqual(['runner_lost', 'completed']);
});

test('SIGTERM saves the work and requeues the task, spending no attempt', async () => {
  const first = await startRunner({ DEBRIEF_CHECKPOINT_SECONDS: '600' });
  const { id, pids } = await start(byRun(`echo half > work; ${HANG}`, `cat work; ${finish()}`), {
    max_attempts: 1,
  });
  expect(await first.end()).toBe(0);
  expect(pids.filter(isAlive)).toEqual([]);
  expect((await cluster.client.getTask(id)).state).toBe('queued');

  await startRunner();
  expect((await cluster.waitForTask(id)).status).toBe('done');
  expect(await logOf(cluster, id)).toMatch(/^half/);
});

test('a draining runner finishes its run, and takes no other', async () => {
  const draining = await startRunner({ DEBRIEF_DRAIN_SECONDS: '600' });
  const gate = join(cluster.dir, 'drained');
  const { id } = await start(`echo started; ${waitForFile(gate)}; ${finish()}`);
  const exited = draining.end();
  await draining.waitForOutput(/"msg":"draining"/);
  const later = await cluster.client.createTask(shellTask(finish()));
  writeFileSync(gate, '');
  expect(await exited).toBe(0);
  expect(await cluster.waitForTask(id)).toMatchObject({ status: 'done' });
  expect([await reasonsOf(id), await reasonsOf(later.id)]).toEqual([['completed'], []]);
  await cluster.client.cancel(later.id);
});

test('wiping Redis stops no agent and loses no task or answer', async () => {
  await startRunner({ DEBRIEF_CONCURRENCY: '1' });
  const gate = join(cluster.dir, 'wiped');
  const asked = await cluster.runTask(shellTask(byRun(ask('Ready?'), finish())));
  const running = await start(`echo started; ${waitForFile(gate)}; ${finish()}`);
  const queued = await cluster.client.createTask(shellTask(finish()));
  await cluster.redis.kill();
  await cluster.client.answer(asked.id, { answer: 'Yes' });
  const meanwhile = await cluster.client.createTask(shellTask(finish()));
  await cluster.redis.restart();
  writeFileSync(gate, '');

  for (const { id } of [asked, running, queued, meanwhile])
    expect((await cluster.waitForTask(id)).status).toBe('done');
  expect(await reasonsOf(running.id)).toEqual(['completed']);
});

test('an outage of MongoDB that outlasts the lease spends no attempt', async () => {
  await startRunner();
  const { id, pids } = await start(byRun(`echo half > work; ${HANG}`, `cat work; ${finish()}`), {
    max_attempts: 1,
  });
  await cluster.mongod.kill();
  await allGone(pids);
  await cluster.mongod.restart();
  expect((await cluster.waitForTask(id)).status).toBe('done');
  expect(await reasonsOf(id)).toEqual(['store_outage', 'completed']);
  expect(await logOf(cluster, id)).toMatch(/^half/);
});

test('a runner that is cut off from MongoDB stops its agent, and another takes over', async () => {
  const proxy = await startProxy(cluster.mongod.port);
  const cutOff = await startRunner({ MONGODB_URL: `mongodb://127.0.0.1:${proxy.port}/debrief` });
  const { id, pids } = await start(byRun(HANG, finish()));
  proxy.freeze();
  await startRunner();
  const done = await cluster.waitForTask(id);
  expect([done.status, pids.filter(isAlive)]).toEqual(['done', []]);
  proxy.thaw();
  await cutOff.waitForOutput(/its result was dropped/);
  expect(await cluster.client.getTask(id)).toEqual(done);
  await proxy.close();
});

test('a service refuses a store that is newer than itself', async () => {
  const meta = cluster.db.client
    .db('newer')
    .collection<{ _id: string; schema_version: number }>('meta');
  await meta.insertOne({ _id: 'store', schema_version: 1000 });
  const env = cleanEnv(cluster.dir, {
    ...cluster.settings,
    MONGODB_URL: cluster.mongod.url.replace('debrief', 'newer'),
  });
  const runner = launch([process.execPath, DEBRIEF, 'runner'], env);
  expect(await runner.exited).toBe(1);
  expect(runner.output()).toContain('Upgrade Debrief');
  expect(existsSync(join(cluster.dir, '.debrief/runners'))).toBe(false);
});

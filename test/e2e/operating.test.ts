import { cp, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { afterEach, describe, expect, jest, test } from '@jest/globals';
import { cliOf } from '../support/cli.ts';
import type { TestService } from '../support/cluster.ts';
import { expectProblem, json } from '../support/http.ts';
import { cleanEnv, DEBRIEF, launch } from '../support/processes.ts';
import { startProxy } from '../support/proxy.ts';
import { startRedis } from '../support/servers.ts';
import { ask, byRun, finish, shellTask, waitForFile } from '../support/shell-agent.ts';
import { useCluster } from '../support/use-cluster.ts';
import { until } from '../support/wait.ts';

const env = { DEBRIEF_LEASE_SECONDS: '9', DEBRIEF_CONCURRENCY: '2' };
const cluster = useCluster({ env, runners: 0 });
const { debrief, json: cliJson } = cliOf(cluster);

const runners: TestService[] = [];
async function startRunner(name: string, extra = {}) {
  runners.push(await cluster.startRunner({ DEBRIEF_RUNNER_NAME: name, ...extra }));
  return runners.at(-1)!;
}
afterEach(() => Promise.all(runners.splice(0).map((runner) => runner.end())));

const create = async (script = finish()) => (await cluster.client.createTask(shellTask(script))).id;
const waitsFor = (id: string, reason: string) =>
  cluster.waitForTask(id, (task) => task.state_reason === reason);
const isDone = (id: string) => cluster.waitForTask(id, (task) => task.status === 'done');
const runsOf = async (id: string) => (await cluster.client.listRuns(id)).data;
const dashboard = (path: string, body?: object) =>
  cluster.request(`/admin/queues/api/queues${path}`, json('PUT', body));
const linesOf = (service: { output(): string }, text: string) =>
  service
    .output()
    .split('\n')
    .filter((line) => line.includes(text))
    .map((line) => JSON.parse(line));

test('three runners are rolled one at a time under load, and no run is cut short', async () => {
  const fleet = await Promise.all(['a', 'b', 'c'].map((name) => startRunner(name)));
  const ids: string[] = [];
  const rolled = new AbortController();
  const load = (async () => {
    while (!rolled.signal.aborted) {
      ids.push(...(await Promise.all([1, 2, 3, 4].map(() => create(`sleep 1; ${finish()}`)))));
      await cluster.waitForTask(ids.at(-1)!, (task) => task.state !== 'queued');
    }
  })();
  for (const [i, name] of ['a', 'b', 'c'].entries()) {
    const row = async () => (await cluster.client.listRunners()).data.find((r) => r.name === name)!;
    await until(`${name} to be at work`, async () => (await row()).tasks.length > 0);
    expect(await cliJson(['runners', 'drain', name, '--wait'])).toMatchObject({ draining: true });
    await fleet[i]!.end();
    await startRunner(name);
    expect(await row()).toMatchObject({ draining: true, tasks: [] });
    expect(await cluster.client.resumeRunner(name)).toMatchObject({ draining: false });
  }
  rolled.abort();
  await load;
  for (const id of ids) {
    await isDone(id);
    expect(await runsOf(id)).toMatchObject([{ outcome: 'completed' }]);
  }
  await expectProblem(cluster.request('/api/runners/d/drain', json('POST')), 404, 'not_found');
});

test('a drain just after a resume waits for the runner to confirm that very drain', async () => {
  const runner = await startRunner('frozen');
  await cluster.client.drainRunner('frozen');
  runner.signal('SIGSTOP');
  await cluster.client.resumeRunner('frozen');
  const confirmed = jest.fn();
  const draining = cluster.client.drainRunner('frozen').then(confirmed);
  try {
    await until('the drain', async () => (await cluster.client.listRunners()).data[0]!.draining);
    await waitsFor(await create(), 'no_runner').then(({ id }) => cluster.client.cancel(id));
    expect(confirmed).not.toHaveBeenCalled();
  } finally {
    runner.signal('SIGCONT');
  }
  await draining;
  await cluster.client.resumeRunner('frozen');
});

describe('a task that does not move says why', () => {
  test('its only runner is drained, and then shutting down', async () => {
    const runner = await startRunner('only', { DEBRIEF_DRAIN_SECONDS: '600' });
    await cluster.client.drainRunner('only');
    const gate = join(cluster.dir, 'drain-gate');
    const id = await create(`${waitForFile(gate)}; ${finish()}`);
    expect((await waitsFor(id, 'no_runner')).error).toContain('draining');
    await cluster.client.resumeRunner('only');
    await cluster.waitForTask(id, (task) => task.state === 'running');

    runner.signal('SIGTERM');
    await until('draining', async () => (await cluster.client.listRunners()).data[0]!.draining);
    expect((await debrief(['runners'])).stdout).toMatch(new RegExp(`^only\tdraining\t.*${id}`));
    await writeFile(gate, '');
    await isDone(id);
  });

  test('its runner listens to another Redis', async () => {
    const other = await startRedis(cluster.dir);
    try {
      await startRunner('astray', { REDIS_URL: other.url });
      const id = await create();
      await cluster.waitForTask(id, (task) => task.error?.includes('another Redis'));
      expect((await cluster.client.getTask(id)).state_reason).toBe('no_runner');
      await cluster.client.cancel(id);
      await runners.pop()!.end();
    } finally {
      await other.kill();
    }
  });

  test('its runner is cut off from a Redis that the API can use', async () => {
    const proxy = await startProxy(cluster.redis.port);
    await startRunner('cut-off', { REDIS_URL: `redis://127.0.0.1:${proxy.port}` });
    await proxy.close();
    const id = await create();
    const task = await cluster.waitForTask(id, ({ error }) => error?.includes('cannot use Redis'));
    expect(task).toMatchObject({ state: 'queued', state_reason: 'no_runner' });
    await cluster.client.cancel(id);
  });

  test('its summarizer is cut off, on another Redis', async () => {
    const other = await startRedis(cluster.dir);
    await Promise.all([startRunner('one'), cluster.summarizers.pop()!.end()]);
    const astray = await cluster.startSummarizer({ REDIS_URL: other.url });
    const id = await create();
    try {
      await astray.waitForOutput(/its Redis is not the API's/);
      expect((await waitsFor(id, 'no_summarizer')).state).toBe('summarizing');
    } finally {
      await astray.end();
      await other.kill();
      cluster.summarizers.push(await cluster.startSummarizer());
    }
    await isDone(id);
  });

  test('no summarizer is alive', async () => {
    await Promise.all([startRunner('one'), cluster.summarizers.pop()!.end()]);
    const id = await create();
    expect((await waitsFor(id, 'no_summarizer')).state).toBe('summarizing');
    expect((await debrief(['doctor'])).stdout).toMatch(
      /fail +summarizers +none is running; 1 task/,
    );
    cluster.summarizers.push(await cluster.startSummarizer());
    expect((await isDone(id)).state_reason).toBeUndefined();
  });

  test('every slot is busy, and the running task says what it is doing', async () => {
    await startRunner('small', { DEBRIEF_CONCURRENCY: '1' });
    const busy = await create('echo thinking; sleep 600');
    expect(await cluster.waitForTask(busy, (task) => task.last_output_at)).toMatchObject({
      runner: 'small',
      phase: 'agent',
    });
    expect((await debrief(['runs', busy])).stdout).toMatch(
      /^1\t.*small\t.*phase agent, last output/,
    );
    const listed = await cliJson(['ls', '--runner', 'small', '--state', 'running']);
    expect(listed).toMatchObject([{ id: busy }]);

    const id = await create();
    expect((await debrief(['show', id])).stdout).toContain('slots are busy');
    // So is one that has a reason, if that only says why it was queued again.
    const tasks = cluster.db.collection<{ _id: string }>('tasks');
    await tasks.updateOne({ _id: id }, { $set: { state_reason: 'verify' } });
    expect((await debrief(['show', id])).stdout).toContain('slots are busy');
    await cluster.client.cancel(busy);
    expect(await isDone(id)).not.toHaveProperty('runner');
  });

  test('its queue is rate-limited in the dashboard', async () => {
    await startRunner('one');
    expect((await dashboard('/runs-shell/rate-limit', { max: 1, duration: 600_000 })).ok).toBe(
      true,
    );
    await isDone(await create());
    const id = await create();
    expect((await waitsFor(id, 'paused')).error).toContain('runs-shell, is rate-limited');
    await dashboard('/runs-shell/rate-limit', {});
    await dashboard('/runs-shell/rate-limit/release');
    await isDone(id);
  });
});

test("the dashboard's pause is the stored one, and it names workers and links jobs to tasks", async () => {
  await startRunner('büro 1');
  const read = async (path: string) =>
    (await cluster.request(`/admin/queues/api/queues${path}`)).text();
  await until('the worker', async () => (await read('/runs-shell/workers')).includes('"b_ro_1"'));

  await dashboard('/runs-shell/pause');
  expect(await cluster.client.getPause()).toMatchObject({ paused: true, by: 'tester' });
  const id = await create();
  await until('the link', async () =>
    (await read(`/runs-shell/${id}-1`)).includes(`${cluster.url}/tasks/${id}`),
  );
  await dashboard('/resume');
  expect(await cluster.client.getPause()).toEqual({ paused: false });
  await isDone(id);
});

test("one grep of a task's id follows it through all three services", async () => {
  const runner = await startRunner('logger');
  const reply = await cluster.request(
    '/api/tasks',
    json('POST', shellTask(byRun('echo broken >&2; exit 3', finish())), {
      'x-request-id': 'req-7',
    }),
  );
  expect(reply.headers.get('x-request-id')).toBe('req-7');
  const { id } = (await reply.json()) as { id: string };
  await cluster.waitForTask(id);
  await cluster.client.retry(id);
  await isDone(id);
  await until(
    'the last line',
    () => linesOf(cluster.summarizers[0]!, id).at(-1)?.status === 'done',
  );
  await cluster.client.deleteTask(id);
  await cluster.api.waitForOutput(new RegExp(`${id}.*"deleted"`));

  const host = expect.any(String);
  expect(linesOf(cluster.api, id)).toMatchObject([
    { service: 'api', host, msg: 'created', request_id: 'req-7', by: 'tester' },
    { msg: 'retried', run: 1, request_id: expect.any(String) },
    { msg: 'deleted', audit: true, by: 'tester' },
  ]);
  expect(linesOf(runner, id).filter(({ msg }) => msg === 'run_ended')).toMatchObject([
    { service: 'runner', runner: 'logger', run: 1, error: expect.stringContaining('broken') },
    { run: 2 },
  ]);
  expect(linesOf(cluster.summarizers[0]!, id).at(-1)).toMatchObject({
    service: 'summarizer',
    host,
    run: 2,
  });
});

test('a pause lets runs go on, and outlasts a Redis wipe and a restart of every service', async () => {
  await startRunner('one');
  const gate = join(cluster.dir, 'pause-gate');
  const running = await create(`${waitForFile(gate)}; ${finish()}`);
  await cluster.waitForTask(running, (task) => task.state === 'running');
  expect(await cliJson(['pause', 'bad', 'deploy'])).toMatchObject({
    by: 'tester',
    reason: 'bad deploy',
  });
  const id = await create();
  expect((await waitsFor(id, 'paused')).error).toContain('bad deploy');
  await writeFile(gate, '');
  await isDone(running);

  await Promise.all([cluster.api, runners.pop()!, cluster.summarizers.pop()!].map((s) => s.end()));
  await cluster.redis.restart();
  cluster.api = await cluster.startApi({ DEBRIEF_PORT: cluster.api.port });
  cluster.summarizers.push(await cluster.startSummarizer());
  await startRunner('one');
  // The runner has fetched the job, and has handed it back.
  await until('a refused job', async () => {
    const reply = await cluster.request(`/admin/queues/api/queues/runs-shell/${id}-1`);
    return ((await reply.json()) as { job: { processedOn?: number } }).job.processedOn;
  });
  const { data } = await cluster.client.listTasks({ state_reason: 'paused' });
  expect(data).toMatchObject([{ id, state: 'queued', status: 'working' }]);
  expect(await runsOf(id)).toEqual([]);

  await debrief(['resume']);
  await isDone(id);
  expect(linesOf(cluster.api, '"audit"')).toMatchObject([{ msg: 'resumed', by: 'tester' }]);
});

test('a backup is restored paused, and an answer to a question from after it is refused', async () => {
  await startRunner('one');
  const id = await create(byRun(ask('Which database?'), ask('Drop the old one?'), finish()));
  await cluster.waitForTask(id);
  const [data, backup] = [join(cluster.dir, 'mongo'), join(cluster.dir, 'backup')];
  await cluster.mongod.kill();
  await cp(data, backup, { recursive: true });
  await cluster.mongod.restart();
  await until('MongoDB', () => cluster.client.getTask(id));
  await cluster.client.answer(id, { answer: 'Postgres' });
  const lost = (await cluster.waitForTask(id)).question!;

  await Promise.all([cluster.api, runners.pop()!, cluster.summarizers.pop()!].map((s) => s.end()));
  await cluster.mongod.kill();
  await rm(data, { recursive: true });
  await cp(backup, data, { recursive: true });
  await Promise.all([cluster.mongod.restart(), cluster.redis.restart()]);
  const settings = { ...cluster.settings, DEBRIEF_PORT: cluster.api.port };
  const api = launch(
    [process.execPath, DEBRIEF, 'api', '--paused'],
    cleanEnv(cluster.dir, settings),
  );
  try {
    await api.waitForOutput(/"msg":"ready"/);
    await Promise.all([startRunner('one'), cluster.startSummarizer()]);
    expect((await cluster.client.getTask(id)).question?.content).toBe('Which database?');
    expect(await cluster.client.answer(id, { answer: 'SQLite' })).toMatchObject({
      state_reason: 'paused',
    });

    await cluster.client.resume();
    const again = await cluster.waitForTask(id);
    expect(again.question?.content).toBe(lost.content);
    const stale = json('POST', { answer: 'Yes', question_id: lost.id });
    await expectProblem(
      cluster.request(`/api/tasks/${id}/answer`, stale),
      409,
      'question_not_open',
    );
  } finally {
    await api.end();
  }
});

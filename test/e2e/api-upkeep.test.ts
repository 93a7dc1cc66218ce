import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { keyOf } from '@debrief/shared/store';
import type { TaskRecord } from '@debrief/shared/task';
import { expect, test } from '@jest/globals';
import { TOKEN } from '../support/cluster.ts';
import { expectProblem, json } from '../support/http.ts';
import {
  ask,
  byRun,
  claudeRecord,
  finish,
  printRecords,
  shellTask,
  waitForFile,
} from '../support/shell-agent.ts';
import { useCluster } from '../support/use-cluster.ts';
import { until } from '../support/wait.ts';

const cluster = useCluster({ env: { DEBRIEF_LEASE_SECONDS: '6', DEBRIEF_LOG_LEVEL: 'debug' } });
const collection = (name: string) =>
  cluster.db.collection<Record<string, unknown> & { _id: string }>(name);
const tasks = () => cluster.db.collection<TaskRecord>('tasks');
const idsIn = async (name: string, task: string) =>
  (await collection(name).distinct('_id', { _id: { $regex: `^${task}/` } })).toSorted();

async function wholeSweep() {
  const passes = () => cluster.api.output().split('"msg":"swept"').length;
  const before = passes();
  await until('a whole pass', () => passes() > before + 1);
}

test('a job that is removed in the dashboard is sent again', async () => {
  const { id } = await cluster.client.createTask({ instructions: 'No runner has this agent.' });
  const job = `/admin/queues/api/queues/runs-claude/${id}-1`;
  const exists = async () => (await cluster.request(job)).ok;
  await until('the job', exists);
  expect((await cluster.request(`${job}/clean`, { method: 'PUT' })).ok).toBe(true);
  await cluster.api.waitForOutput(/sent jobs that Redis lacked/);
  expect(await exists()).toBe(true);
});

test('a dependent is released even if the wake-up was lost', async () => {
  const parent = await cluster.client.createTask({ instructions: 'No runner has this agent.' });
  const child = await cluster.client.createTask({
    ...shellTask(finish()),
    depends_on: [parent.id],
  });
  await tasks().updateOne({ id: parent.id }, { $set: { state: 'completed', status: 'done' } });
  await cluster.waitForTask(child.id, (task) => task.status === 'done');
});

test('files that a checkpoint no longer names are removed, and the rest are kept', async () => {
  const script = byRun(`echo one > file; ${ask('More?')}`, `echo two >> file; ${finish()}`);
  const { id } = await cluster.runTask(shellTask(script));
  const replaced = await idsIn('file_parts', id);
  expect(replaced).not.toEqual([]);
  await cluster.client.answer(id, { answer: 'Yes' });
  await cluster.waitForTask(id);
  await until('the mark to go', async () => !(await tasks().findOne({ id }))?.needs_cleanup);

  expect((await idsIn('file_parts', id)).filter((part) => replaced.includes(part))).toEqual([]);
  expect(await (await cluster.client.getDiff(id)).text()).toContain('+one\n+two');
});

test("a lost run's output is sealed, and what it left past the seal or half uploaded goes", async () => {
  const gate = join(cluster.dir, 'lost-gate');
  const script = byRun('echo lost; sleep 600', `${waitForFile(gate)}; ${finish()}`);
  const { id } = await cluster.client.createTask(shellTask(script));
  await until('output', async () => (await idsIn('chunks', id)).length > 0);
  // Without its lock the sweep cannot clean up early, between the two runs.
  const lock = { _id: 'sweep', holder: 'this test', renewed_at: new Date(), ttl_ms: 600_000 };
  await until('the lock', () => collection('locks').insertOne(lock));
  await cluster.runners[0]!.end('SIGKILL');
  await cluster.startRunner();
  await until('the next run', async () => (await tasks().findOne({ id }))?.run?.number === 2);
  await collection('chunks').insertOne({ _id: keyOf(id, 1, 5), stream: 'stdout' });
  await collection('file_parts').insertOne({ _id: keyOf(id, 1, 'unfinished', 0) });
  await collection('locks').deleteOne({ _id: 'sweep' });
  await writeFile(gate, '');
  await until('the mark to go', async () => !(await tasks().findOne({ id }))?.needs_cleanup);

  expect(await idsIn('chunks', keyOf(id, 1))).toEqual([keyOf(id, 1, 0), keyOf(id, 1, 1)]);
  expect(await idsIn('file_parts', id)).toEqual([]);
  expect(await (await cluster.client.getLog(id, { run: 1 })).text()).toBe('lost\n');
});

test('a deletion that a crash cut short is finished, and so are chunks that come late', async () => {
  const work = shellTask(`echo work > file; ${finish()}`);
  const [cutShort, refused] = await Promise.all([cluster.runTask(work), cluster.runTask(work)]);
  const now = new Date();
  await collection('deletions').insertMany(
    [cutShort, refused].map(({ id }) => ({ _id: id, at: now, due: now })),
  );
  await tasks().deleteOne({ id: cutShort.id });
  const left = async (id: string) =>
    (await Promise.all(['runs', 'chunks', 'file_parts'].map((name) => idsIn(name, id)))).flat();
  await until('the purge', async () => (await left(cutShort.id)).length === 0);

  await collection('chunks').insertOne({ _id: keyOf(cutShort.id, 1, 7), stream: 'stdout' });
  await until('the next purge', async () => (await left(cutShort.id)).length === 0);
  expect(await (await cluster.client.getDiff(refused.id)).text()).toContain('+work');
});

test('a lock whose holder has died is taken over, and a live one is respected', async () => {
  const theirs = { holder: 'another process', renewed_at: new Date(), ttl_ms: 600_000 };
  await until('the lock', () => collection('locks').insertOne({ _id: 'sweep', ...theirs }));
  await cluster.api.waitForOutput(/another process is sweeping/);
  expect(await collection('locks').findOne({ _id: 'sweep' })).toMatchObject(theirs);

  await collection('locks').updateOne({ _id: 'sweep' }, { $set: { ttl_ms: 1 } });
  await wholeSweep();
});

test('no request, scrape or sweep scans the tasks', async () => {
  const { client } = cluster;
  await cluster.db.command({ profile: 2 });
  const { id } = await cluster.runTask({ ...shellTask(finish()), tags: ['scan'] });
  await client.listTasks();
  for (const query of ['status=done', 'state=failed', 'tag=scan', 'created_by=x', 'q=scan']) {
    await cluster.request(`/api/tasks?${query}`);
  }
  await client.listTasks({ id_prefix: id.slice(0, 4) });
  await Promise.all([client.getStats(), client.listRunners(), cluster.request('/metrics')]);
  await client.deleteTask(id);
  await wholeSweep();
  await cluster.db.command({ profile: 0 });

  const large = ['tasks', 'runs', 'chunks', 'file_parts', 'deletions'];
  const queries = await cluster.db
    .collection('system.profile')
    .find({ ns: { $in: large.map((name) => `debrief.${name}`) }, planSummary: { $exists: true } })
    .toArray();
  expect(queries.length).toBeGreaterThan(20);
  expect(queries.filter(({ planSummary }) => planSummary.includes('COLLSCAN'))).toEqual([]);
});

test('metrics count what other processes did, and read the same from any API', async () => {
  const api = await cluster.startApi();
  const scrape = async (url = cluster.url) => {
    const headers = { authorization: `Bearer ${TOKEN}` };
    const lines = (await (await fetch(`${url}/metrics`, { headers })).text()).split('\n');
    const samples = lines.filter((line) => line.startsWith('debrief_')).map((l) => l.split(' '));
    return Object.fromEntries(samples.map(([series, value]) => [series!.slice(8), Number(value)]));
  };
  const gate = join(cluster.dir, 'metrics-gate');
  const ending = printRecords(
    claudeRecord.text('Outcome: blocked - a key\n## Summary\nThere is no key.'),
    claudeRecord.result({ total_cost_usd: 0.25 }),
  );
  const script = `${waitForFile(gate)}; ${ending}`;
  const { id } = await cluster.client.createTask(shellTask(script, 'shell-claude'));
  await cluster.client.createTask({ instructions: 'x', agent: { type: 'codex' } });
  await cluster.waitForTask(id, (task) => task.state === 'running');

  await until('one runner', async () => (await cluster.client.listRunners()).data.length === 1);
  const during = await scrape();
  expect(during).toMatchObject({
    'slots{agent="shell-claude"}': 4,
    'slots_busy{agent="shell-claude"}': 1,
    'queue_depth{agent="codex"}': 1,
    'queue_depth{agent="shell"}': 0,
    'runners{agent="codex"}': 0,
    'runs_total{agent="codex",outcome="incomplete",reason="runner_lost"}': 0,
    'run_duration_seconds_bucket{agent="codex",le="+Inf"}': 0,
    'cost_usd_total{agent="codex"}': 0,
    'model_calls_total{result="failed"}': 0,
    'webhooks_total{result="dropped"}': 0,
  });
  expect(during['queue_oldest_wait_seconds{agent="codex"}']).toBeGreaterThan(0);

  await writeFile(gate, '');
  const verdicts = 'verdicts_total{source="agent",status="blocked"}';
  const runs = 'runs_total{agent="shell-claude",outcome="completed",reason=""}';
  await until('the counts', () => scrape().then((now) => now[verdicts] && now[runs]));
  expect(await scrape(api.url)).toMatchObject({
    [verdicts]: 1,
    [runs]: 1,
    'tasks{status="blocked"}': 1,
    'cost_usd_total{agent="shell-claude"}': 0.25,
    'run_duration_seconds_count{agent="shell-claude"}': 1,
    'run_duration_seconds_bucket{agent="shell-claude",le="3600"}': 1,
  });
  await api.end();
});

test('without Redis the API is not ready, yet takes tasks, which run when it is back', async () => {
  await cluster.redis.kill();
  const problem = await expectProblem(fetch(`${cluster.url}/readyz`), 503, 'unavailable');
  expect(problem.detail).toBe('Debrief cannot reach Redis.');
  const { id } = await cluster.client.createTask(shellTask(finish()));
  await cluster.redis.restart();
  expect((await cluster.waitForTask(id)).status).toBe('done');
});

test('without MongoDB requests get a 503, and the API recovers by itself', async () => {
  await cluster.mongod.kill();
  const create = cluster.request('/api/tasks', json('POST', shellTask(finish())));
  await Promise.all(
    [
      create,
      cluster.request('/api/tasks'),
      cluster.request('/metrics'),
      fetch(`${cluster.url}/readyz`),
    ].map((reply) => expectProblem(reply, 503, 'unavailable')),
  );
  expect((await fetch(`${cluster.url}/healthz`)).ok).toBe(true);
  await cluster.mongod.restart();
  await until('readiness', async () => (await fetch(`${cluster.url}/readyz`)).ok);
  expect((await cluster.runTask(shellTask(finish()))).status).toBe('done');
  expect(cluster.api.output()).not.toContain('"level":50');
});

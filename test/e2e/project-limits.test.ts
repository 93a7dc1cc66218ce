import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { TaskRecord } from '@debrief/shared/task';
import { expect, test } from '@jest/globals';
import { cliOf } from '../support/cli.ts';
import { expectProblem, json } from '../support/http.ts';
import {
  ask,
  byRun,
  claudeRecord,
  finalMessage,
  finish,
  printRecords,
  shellTask,
  waitForFile,
} from '../support/shell-agent.ts';
import { tokenFor } from '../support/tokens.ts';
import { useCluster } from '../support/use-cluster.ts';
import { until } from '../support/wait.ts';

const cluster = useCluster({ runners: 2, env: { DEBRIEF_CONCURRENCY: '8' } });
const tasks = () => cluster.db.collection<TaskRecord & { _id: string }>('tasks');
const count = (filter: object) => tasks().countDocuments(filter);
const createMany = (length: number, task: Parameters<typeof cluster.client.createTask>[0]) =>
  Promise.all(Array.from({ length }, () => cluster.client.createTask(task)));

const costing = (total_cost_usd: number) =>
  printRecords(
    claudeRecord.result({
      result: finalMessage(),
      total_cost_usd,
      usage: { input_tokens: 10, output_tokens: 3 },
    }),
  );

test("1,000 tasks keep to max_running and wait unwritten, while another project's starts at once", async () => {
  const { client } = cluster;
  const gate = join(cluster.dir, 'batch');
  await client.putProject('batch', { max_running: 3 });
  await client.putProject('other', {});
  const task = { ...shellTask(`${waitForFile(gate)}; ${finish()}`), project: 'batch' };
  const [first] = await createMany(10, task);
  await until('three runs', async () => (await count({ state: 'running' })) === 3);
  const waiting = (await tasks().findOne({ state: 'queued' }))!;
  const ids = Array.from({ length: 990 }, (_, n) => `${n}`.padStart(16, 'f'));
  const later = new Date().toISOString();
  await tasks().insertMany(
    ids.map((id) => ({ ...waiting, _id: id, id, position: `${later}/${id}` })),
  );

  expect(await cluster.runTask({ ...shellTask(finish()), project: 'other' })).toMatchObject({
    status: 'done',
  });
  expect(await count({ project: 'batch', state: 'queued', rev: 1 })).toBe(997);
  expect(await client.getTask(ids[0]!)).toMatchObject({
    status: 'working',
    state_reason: 'max_running',
  });

  const urgent = await client.createTask({ ...task, priority: 'high' });
  await writeFile(gate, '');
  await cluster.waitForTask(first!.id);
  await cluster.waitForTask(urgent.id);
  await until('twelve runs', async () => (await count({ project: 'batch', status: 'done' })) >= 12);
  await tasks().deleteMany({ project: 'batch', state: 'queued' });
  await until('the last runs', async () => (await count({ status: 'working' })) === 0);

  const runs = (await tasks().find({ project: 'batch' }).toArray()).map(({ run }) => run!);
  const atOnce = runs.map(
    ({ started_at: at }) => runs.filter((run) => run.started_at <= at && at < run.ended_at!).length,
  );
  expect(Math.max(...atOnce)).toBe(3);
  const urgentStart = (await client.listRuns(urgent.id)).data[0]!.started_at;
  expect(runs.filter(({ started_at }) => started_at < urgentStart).length).toBeLessThan(9);
});

test('a task that no runner can take does not use up the turn of its project', async () => {
  await cluster.client.putProject('narrow', { max_running: 1 });
  const task = { ...shellTask(finish()), project: 'narrow' };
  await cluster.client.createTask({ ...task, needs: ['gpu'], priority: 'high' });
  expect(await cluster.runTask(task)).toMatchObject({ status: 'done' });
});

test('16 runs at once overshoot the daily budget by less than one call each', async () => {
  const { client } = cluster;
  const [budget, call] = [4, 0.03];
  const [gate, mended] = [join(cluster.dir, 'spend'), join(cluster.dir, 'mended')];
  await client.putProject('spender', { daily_budget_usd: budget });
  // As Claude does, it makes calls until it has reached its limit.
  const spend = `awk -v most=$DEBRIEF_BUDGET_USD 'BEGIN { while (spent < most) spent += ${call}; printf "{\\"type\\":\\"result\\",\\"subtype\\":\\"error_max_budget_usd\\",\\"is_error\\":true,\\"total_cost_usd\\":%.2f}\\n", spent }'`;
  const script = `${waitForFile(gate)}; if [ -e ${mended} ]; then ${costing(call)}; else ${spend}; fi`;
  const created = await createMany(18, {
    ...shellTask(script, 'shell-claude'),
    project: 'spender',
  });
  await until(
    '16 runs',
    async () => (await count({ project: 'spender', state: 'running' })) === 16,
  );
  await writeFile(gate, '');
  const blocked = { project: 'spender', status: 'blocked', state_reason: 'daily_budget' };
  await until('all to be blocked', async () => (await count(blocked)) === 18);

  const { cost_usd } = (await client.getUsage()).data.find(({ key }) => key === 'spender')!;
  expect(cost_usd).toBeGreaterThanOrEqual(budget);
  expect(cost_usd).toBeLessThan(budget + 16 * call);

  // Deleting tasks gives nothing back, but the passing of a day does.
  await Promise.all(created.slice(1).map(({ id }) => client.deleteTask(id)));
  const late = await cluster.runTask({ ...shellTask(finish()), project: 'spender' });
  expect(late).toMatchObject({ ...blocked, error: expect.stringContaining('$4') });
  await writeFile(mended, '');
  await cluster.db
    .collection('spending')
    .updateMany({}, { $set: { at: new Date(Date.now() - 24 * 3_600_000) } });
  for (const { id } of [created[0]!, late])
    await cluster.waitForTask(id, ({ status }) => status === 'done');
});

test('a member cannot choose an agent that reports no cost, at creation or later', async () => {
  await cluster.client.putProject('capped', { daily_budget_usd: 0, defaults: { sandbox: true } });
  const member = await tokenFor(cluster, 'member', ['capped']);
  const task = { instructions: 'x', project: 'capped' };
  const agent = { type: 'codex' };
  await expectProblem(member.send('POST', '/api/tasks', { ...task, agent }), 403, 'forbidden');
  const { id } = await member.client.createTask({
    ...task,
    agent: { type: 'claude', model: 'small' },
  });
  expect(await cluster.waitForTask(id)).toMatchObject({ state_reason: 'daily_budget' });
  await member.client.cancel(id);
  await expectProblem(member.send('POST', `/api/tasks/${id}/retry`, { agent }), 403, 'forbidden');
});

test("usage counts each run once, names the uncapped, and keeps to the token's projects", async () => {
  const { client } = cluster;
  await client.putProject('counted', {});
  const project = 'counted';
  const paid = await cluster.runTask({ ...shellTask(costing(0.1), 'shell-claude'), project });
  await client.sendMessage(paid.id, { content: 'Again.' });
  await cluster.waitForTask(paid.id);
  const since = new Date().toISOString();
  await cluster.runTask({ ...shellTask(byRun(ask('Which?'))), project });

  const viewer = (await tokenFor(cluster, 'viewer', [project])).client;
  const tokens = { input: 20, output: 6 };
  expect((await viewer.getUsage()).data).toMatchObject([
    { key: project, tasks: 2, runs: 3, cost_usd: 0.2, tokens, uncapped_runs: 1 },
  ]);
  expect((await viewer.getUsage({ by: 'agent' })).data).toMatchObject([
    { key: 'shell', runs: 1 },
    { key: 'shell-claude', tasks: 1, runs: 2 },
  ]);
  expect((await viewer.getUsage({ by: 'created_by', since })).data).toMatchObject([
    { key: 'tester', runs: 1, cost_usd: 0 },
  ]);
  expect((await viewer.getUsage({ by: 'day' })).data.at(-1)?.key).toMatch(/^\d{4}-\d\d-\d\d$/);

  const { stdout, stderr } = await cliOf(cluster).debrief(['usage', '--since', '1h']);
  expect(stdout).toContain('counted\t2\t3\t$0.2000\t20\t6\t1');
  expect(stderr).toContain('Uncapped');
});

test('a task stays scheduled until not_before, even through a follow-up', async () => {
  const { client } = cluster;
  const scheduled = { state: 'queued', status: 'working', state_reason: 'scheduled' };
  const far = await cliOf(cluster).json(['run', '--agent', 'shell', '--not-before', '2h', 'Later']);
  expect(Date.parse(far.not_before) - Date.now()).toBeGreaterThan(7_000_000);
  expect(await client.sendMessage(far.id, { content: 'And this.' })).toMatchObject(scheduled);

  const not_before = new Date(Date.now() + 1500).toISOString();
  const near = await cluster.runTask({ ...shellTask(finish()), not_before });
  expect(near).toMatchObject({ status: 'done', not_before });
  expect((await client.listRuns(near.id)).data[0]!.started_at >= not_before).toBe(true);
  expect(await client.getTask(far.id)).toMatchObject(scheduled);

  const vague = json('POST', { instructions: 'x', not_before: 'tonight' });
  const { errors } = await expectProblem(
    cluster.request('/api/tasks', vague),
    400,
    'invalid_request',
  );
  expect(errors?.[0]?.field).toBe('not_before');
});

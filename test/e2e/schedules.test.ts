import type { TaskRecord } from '@debrief/shared/task';
import { expect, test } from '@jest/globals';
import { expectProblem, json } from '../support/http.ts';
import { useCluster } from '../support/use-cluster.ts';
import { until } from '../support/wait.ts';

const cluster = useCluster({ runners: 0, summarizers: 0 });
const tasks = () => cluster.db.collection<TaskRecord & { _id: string }>('tasks');
const states = () =>
  cluster.db.collection<{ _id: string; next: Date; owed?: string; last_task?: string }>(
    'schedules',
  );
const task = { instructions: 'Update the dependencies' };
const YEARLY = '0 0 1 1 *';

test.each([
  ['schedules.0.cron', { cron: '0 25 * * *' }],
  ['schedules.0.timezone', { timezone: 'Europe/Berln' }],
  ['schedules.0.task.needs.0', { task: { ...task, needs: ['two words'] } }],
  ['schedules.0.task.agent.type', { task: { ...task, agent: { type: 'nobody' } } }],
  ['schedules.0.task.auto_merge', { task: { ...task, auto_merge: true } }],
  ['schedules.0.task.project', { task: { ...task, project: 'another' } }],
  ['schedules.1.name', {}],
])('a wrong %s is refused when it is stored', async (field, change) => {
  const good = { name: 'nightly', cron: YEARLY, task };
  const put = json('PUT', { schedules: [{ ...good, ...change }, good] });
  const { errors } = await expectProblem(
    cluster.request('/api/projects/bad', put),
    400,
    'invalid_request',
  );
  expect(errors?.[0]?.field).toBe(field);
});

test('a tick makes a task with the defaults, and is skipped while that one works or is unmerged', async () => {
  const { client } = cluster;
  const repo = { url: 'https://bot:hunter2@git.invalid/shop.git' };
  const schedules = [{ name: 'often', cron: '* * * * * *', task: { ...task, repo } }];
  const stored = await client.putProject('shop', { defaults: { priority: 'low' }, schedules });
  expect(JSON.stringify(stored)).not.toContain('hunter2');
  const made = async () => (await client.listTasks({ project: 'shop' })).data;
  const first = await until('a task', async () => (await made())[0]);
  expect(first).toMatchObject({ created_by: 'schedule:often', priority: 'low' });

  const skips = () => cluster.api.output().split('skipped a tick').length;
  for (const $set of [
    { status: 'working' },
    { status: 'done', landing: { state: 'ready' } },
  ] as const) {
    await tasks().updateOne({ _id: first.id }, { $set });
    const before = skips();
    await until('two skips', () => skips() >= before + 2);
    expect(await made()).toHaveLength(1);
  }
  await tasks().updateOne({ _id: first.id }, { $set: { 'landing.state': 'merged' } });
  await until('the next task', async () => (await made()).length === 2);

  await client.putProject('shop', {});
  await until('its state to go', async () => (await states().countDocuments()) === 0);
});

test('with two APIs that are killed and a Redis that is wiped, each tick makes one task', async () => {
  const names = Array.from({ length: 20 }, (_, n) => `job${n}`);
  await cluster.client.putProject('fleet', {
    schedules: names.map((name) => ({ name, cron: YEARLY, task })),
  });
  const apis = [cluster.api, await cluster.startApi()];
  const made = () => tasks().countDocuments({ project: 'fleet' });

  for (const round of [0, 1]) {
    await tasks().updateMany(
      { project: 'fleet' },
      { $set: { status: 'cancelled', state: 'cancelled' } },
    );
    if (round === 1) {
      await cluster.redis.restart();
      await cluster.startApi();
    }
    // Years of missed ticks, which count as one.
    await states().updateMany({}, { $set: { next: new Date(Date.UTC(2020 + round, 0, 1)) } });
    await until('the first task', async () => (await made()) > round * names.length);
    await apis[round]!.end('SIGKILL');
    const taken = { next: { $gt: new Date() }, owed: { $exists: false } };
    await until('the ticks', async () => (await states().countDocuments(taken)) === names.length);

    const open = await tasks().find({ project: 'fleet', status: 'working' }).toArray();
    expect(open.map(({ created_by }) => created_by).toSorted()).toEqual(
      names.map((name) => `schedule:${name}`).toSorted(),
    );
    expect(await made()).toBe((round + 1) * names.length);
  }

  // As if an API had died after creating the task, and before noting that it had.
  const last = (await tasks().findOne({ created_by: 'schedule:job0', status: 'working' }))!;
  const owed = last.idempotency!.key.replace('schedule:job0:', '');
  await states().updateOne({ _id: 'fleet/job0' }, { $set: { owed }, $unset: { last_task: true } });
  await until('the tick to be finished', () => states().findOne({ last_task: last.id }));
  expect(await made()).toBe(2 * names.length);
});

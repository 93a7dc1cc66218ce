import type { TaskRecord } from '@debrief/shared/task';
import { expect, test } from '@jest/globals';
import { expectProblem, json } from '../support/http.ts';
import { startProxy } from '../support/proxy.ts';
import { useCluster } from '../support/use-cluster.ts';
import { asSoonAs, until } from '../support/wait.ts';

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
      apis.push(await cluster.startApi());
    }
    // Years of missed ticks, which count as one.
    await states().updateMany({}, { $set: { next: new Date(Date.UTC(2020 + round, 0, 1)) } });
    await asSoonAs('the first task', async () => (await made()) > round * names.length);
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
  await apis[2]!.end('SIGKILL');
});

test('across both changes of the clocks, two APIs that are killed make one task a night', async () => {
  // APIs take the time from MongoDB's `hello`, so this proxy sets their clock.
  const LOCAL_TIME = '\x09localTime\0';
  let offsetMs = 0;
  const proxy = await startProxy(cluster.mongod.port, (data) => {
    const at = data.indexOf(LOCAL_TIME);
    if (at >= 0) data.writeBigInt64LE(BigInt(Date.now() + offsetMs), at + LOCAL_TIME.length);
  });
  const MONGODB_URL = `mongodb://127.0.0.1:${proxy.port}/debrief`;
  const schedules = Object.entries({
    twice: '30 1 * * *',
    missing: '30 2 * * *',
    // It is due at every visit, and last in the list: once it has ticked, the others have been seen to.
    witness: '* * * * * *',
  }).map(([name, cron]) => ({ name, cron, timezone: 'America/New_York', task }));
  const open = { project: 'clocks', status: 'working' } as const;

  /** Starts two APIs at this time and kills them. Gives the schedules that made a task. */
  async function visit(time: string) {
    offsetMs = Date.parse(time) - Date.now();
    const apis = await Promise.all([0, 1].map(() => cluster.startApi({ MONGODB_URL })));
    await apis[0]!.client.putProject('clocks', { schedules });
    await apis[0]!.end('SIGKILL');
    await until('the witness', () => tasks().findOne({ ...open, created_by: 'schedule:witness' }));
    await until('all ticks', async () => !(await states().findOne({ owed: { $exists: true } })));
    await apis[1]!.end('SIGKILL');
    const made = await tasks().find(open).toArray();
    await tasks().updateMany(open, { $set: { status: 'cancelled', state: 'cancelled' } });
    return made
      .map(({ created_by }) => created_by!.replace('schedule:', ''))
      .filter((name) => name !== 'witness');
  }

  try {
    expect(await visit('2026-03-08T01:45-05:00')).toEqual([]);
    expect(await visit('2026-03-08T03:31-04:00')).toEqual(['missing']);
    expect((await visit('2026-11-01T01:31-04:00')).toSorted()).toEqual(['missing', 'twice']);
    expect(await visit('2026-11-01T01:31-05:00')).toEqual([]);
    expect(await visit('2026-11-01T02:31-05:00')).toEqual(['missing']);
  } finally {
    await proxy.close();
  }
});

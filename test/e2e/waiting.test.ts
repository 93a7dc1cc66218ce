// A long queue must cost no writes, and delay no other task.
import type { Hold } from '@debrief/shared/fleet';
import type { TaskRecord } from '@debrief/shared/task';
import { expect, test } from '@jest/globals';
import { finish, shellTask } from '../support/shell-agent.ts';
import { useCluster } from '../support/use-cluster.ts';
import { until } from '../support/wait.ts';

const cluster = useCluster({ env: { DEBRIEF_LEASE_SECONDS: '6', DEBRIEF_LOG_LEVEL: 'debug' } });
const tasks = () => cluster.db.collection<TaskRecord & { _id: string }>('tasks');
const holds = () => cluster.db.collection<Hold & { _id: string; strikes: number }>('holds');
const inMs = (ms: number) => new Date(Date.now() + ms).toISOString();

async function passes(message: string, count: number) {
  const seen = () => cluster.api.output().split(`"msg":"${message}"`).length;
  const before = seen();
  await until(message, () => seen() >= before + count);
}

/** Copies of a stored task, as they would be after an hour of waiting. */
async function copy(id: string, count: number, fields: Partial<TaskRecord> = {}) {
  const task = {
    ...(await tasks().findOne({ _id: id }))!,
    updated_at: inMs(-3_600_000),
    ...fields,
  };
  const ids = Array.from({ length: count }, (_, n) => id.slice(0, 10) + `${n}`.padStart(6, '0'));
  await tasks().insertMany(
    ids.map((each) => ({ ...task, _id: each, id: each, position: `${task.created_at}/${each}` })),
  );
}

test('a hold that ends and returns rewrites no task, yet each shows its new end', async () => {
  const _id = 'shell-claude/default';
  const hold = { agent: 'shell-claude', account: 'default', reason: 'auth', strikes: 1 } as const;
  await holds().insertOne({ _id, ...hold, error: 'Request 1 was refused.', until: inMs(600_000) });
  const { id } = await cluster.client.createTask(shellTask(finish(), 'shell-claude'));
  const held = await cluster.waitForTask(id, (task) => task.state_reason === 'auth');

  // So that the task is not the one that tries the login again.
  const [runner] = cluster.runners;
  await runner!.end('SIGKILL');
  await cluster.db.collection('runners').updateMany({}, { $set: { ttl_ms: 600_000 } });
  await holds().updateOne({ _id }, { $set: { until: inMs(-1) } });
  await passes('swept the backlog', 2);
  const again = { error: 'Request 2 was refused.', until: inMs(60_000) };
  await holds().updateOne({ _id }, { $set: again });
  await passes('swept the backlog', 2);

  const expected = { rev: held.rev, error: again.error, held_until: again.until };
  expect(await cluster.client.getTask(id)).toMatchObject(expected);
  expect((await cluster.client.listTasks()).data).toMatchObject([expected]);

  await cluster.client.deleteHolds();
  await cluster.waitForTask(id, (task) => task.state_reason === undefined);
  await cluster.startRunner();
});

test('a chain runs while a long queue is being placed, which is then left unread', async () => {
  const { id } = await cluster.client.createTask({ instructions: 'No runner has this agent.' });
  await cluster.waitForTask(id, (task) => task.state_reason === 'no_runner');
  // The review of the backlog is as slow as can be: another process has its lock, and does nothing.
  const locks = cluster.db.collection<{ _id: string } & Record<string, unknown>>('locks');
  const lock = { _id: 'backlog', holder: 'another', renewed_at: new Date(), ttl_ms: 600_000 };
  await until('the lock', () => locks.insertOne(lock));
  // The search index reads each new task once, which must not be counted against the sweep below.
  await until('the other lock', () => locks.insertOne({ ...lock, _id: 'search index' }));
  await copy(id, 5000);

  const parent = await cluster.client.createTask(shellTask(finish()));
  const child = await cluster.runTask({ ...shellTask(finish()), depends_on: [parent.id] });
  expect(child.status).toBe('done');

  await locks.deleteOne({ _id: 'backlog' });
  await passes('swept the backlog', 1);
  await cluster.db.command({ profile: 2 });
  await passes('swept', 2);
  await cluster.db.command({ profile: 0 });
  const profile = cluster.db.collection('system.profile');
  const operations = await profile.find({ ns: 'debrief.tasks' }).toArray();
  const total = (field: string) => operations.reduce((sum, each) => sum + (each[field] ?? 0), 0);
  expect(operations.length).toBeGreaterThan(0);
  expect(total('docsExamined')).toBeLessThan(1000);
  expect(total('nModified')).toBe(0);
});

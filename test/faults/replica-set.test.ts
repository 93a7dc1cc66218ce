// Debrief on three real members. The URL asks for secondaries and a weak write concern, as a
// connection string copied from another program might.
import { ApiError } from '@debrief/shared/client';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { json } from '../support/http.ts';
import { startReplicaSet } from '../support/replica-set.ts';
import { ask, byRun, finish, shellTask } from '../support/shell-agent.ts';
import { useCluster } from '../support/use-cluster.ts';
import { until } from '../support/wait.ts';

let set: Awaited<ReturnType<typeof startReplicaSet>>;
beforeAll(async () => {
  set = await startReplicaSet();
});
const cluster = useCluster(async () => ({
  env: { MONGODB_URL: `${set.url}&readPreference=secondaryPreferred&w=1` },
}));
afterAll(() => set?.stop());

const idle = { instructions: 'No runner has this agent.' };

test('a task can be read as soon as it is created, though a secondary lags', async () => {
  const [lagging] = await set.secondaries();
  await lagging!.command({ fsync: 1, lock: true });
  try {
    for (let round = 0; round < 10; round += 1) {
      const { id } = await cluster.client.createTask(idle);
      expect((await cluster.client.getTask(id)).id).toBe(id);
    }
  } finally {
    await lagging!.command({ fsyncUnlock: 1 });
  }
});

test('no acknowledged write is lost when the primary is killed, and work goes on', async () => {
  const asking = await cluster.runTask(shellTask(byRun(ask('Which?'), finish())));
  const acknowledged: string[] = [];
  let writing = true;
  const writers = Array.from({ length: 4 }, async (_, writer) => {
    for (let number = 0; writing; number += 1) {
      const idempotencyKey = `${writer}-${number}`;
      const create = () =>
        cluster.client.createTask({ ...idle, tags: ['load'] }, { idempotencyKey });
      acknowledged.push((await until('a 201', create)).id);
    }
  });
  const moreWrites = () => {
    const before = acknowledged.length;
    return until('writes to flow', () => acknowledged.length > before + 30);
  };

  await moreWrites();
  await cluster.client.answer(asking.id, { answer: 'This one' });
  const primary = await set.primary();
  await primary.kill();
  await moreWrites();
  writing = false;
  await Promise.all(writers);

  const stored = await set.db.collection('tasks').distinct('id', { tags: 'load' });
  expect(new Set(stored)).toEqual(new Set(acknowledged));
  expect(await cluster.waitForTask(asking.id)).toMatchObject({
    status: 'done',
    interactions: [{ type: 'question' }, { type: 'answer', content: 'This one' }],
  });
  await primary.restart();
});

test('a create that no majority has is not acknowledged, even when it is repeated', async () => {
  const secondaries = await set.secondaries();
  const primary = await set.primary();
  // They still answer heartbeats, so the primary stays one, but they store nothing.
  await Promise.all(secondaries.map((member) => member.command({ fsync: 1, lock: true })));
  const request = json('POST', { ...idle, name: 'minority' }, { 'idempotency-key': 'minority' });
  const first = cluster.request('/api/tasks', request);
  const onPrimary = () => set.db.collection('tasks').findOne({ name: 'minority' });
  const { id } = await until('the primary to have it', onPrimary);

  await expect(cluster.client.getTask(id)).rejects.toBeInstanceOf(ApiError);
  const replies = await Promise.all([first, cluster.request('/api/tasks', request)]);
  expect(replies.map(({ status }) => status)).toEqual([503, 503]);

  await primary.kill();
  await Promise.all(secondaries.map((member) => member.command({ fsyncUnlock: 1 })));
  await until('a 201', async () => (await cluster.request('/api/tasks', request)).status === 201);
  expect(await set.db.collection('tasks').countDocuments({ name: 'minority' })).toBe(1);
});

// No client can make the API hold much more than it sent, or strand another client's task.
import { once } from 'node:events';
import { get, type IncomingMessage } from 'node:http';
import { LIMITS } from '@debrief/shared/task';
import { expect, test } from '@jest/globals';
import { execaSync } from 'execa';
import { TOKEN } from '../support/cluster.ts';
import { expectProblem, json } from '../support/http.ts';
import { finish, shellTask } from '../support/shell-agent.ts';
import { useCluster } from '../support/use-cluster.ts';
import { until } from '../support/wait.ts';

const cluster = useCluster();
const post = (path: string, body: unknown) => cluster.request(path, json('POST', body));
const residentMb = () =>
  Number(execaSync('ps', ['-o', 'rss=', '-p', `${cluster.api.pid}`]).stdout) / 1024;

const TASK = '/api/tasks/0123456789abcdef';
const MANY = Array.from({ length: 900_000 }, () => 0);

test.each([
  ['answers', `${TASK}/answer`, { answers: MANY }],
  ['answers.0', `${TASK}/answer`, { answers: [MANY] }],
  ['tags', '/api/tasks', { instructions: 'x', tags: MANY }],
  ['agent.fallback', `${TASK}/retry`, { agent: { fallback: MANY } }],
])('900,000 items in %s are refused before any is examined', async (field, path, body) => {
  const { errors } = await expectProblem(post(path, body), 400, 'invalid_request');
  expect(errors).toEqual([{ field, message: expect.stringContaining('too many items') }]);
});

test('so is a body that is nested without end', async () => {
  const body = `{"instructions":"x","tags":${'['.repeat(100_000)}${']'.repeat(100_000)}}`;
  const reply = cluster.request('/api/tasks', { method: 'POST', body });
  expect((await expectProblem(reply, 400, 'invalid_request')).detail).toContain('levels deep');
});

test('keys that MongoDB would store as one are refused, and whole emoji are not', async () => {
  const create = (metadata: object) => post('/api/tasks', { instructions: 'x', metadata });
  const problem = await expectProblem(
    create({ 'a\ud800': '1', 'a\ud801': '2' }),
    400,
    'invalid_request',
  );
  expect(problem.errors).toMatchObject([{ field: 'metadata' }]);
  expect((await create({ '🚀': '1' })).status).toBe(201);
});

test('100 followers that do not read a 3 MB task share one copy of it', async () => {
  const { id } = await cluster.client.createTask({ instructions: 'x'.repeat(LIMITS.instructions) });
  const entry = {
    type: 'follow_up',
    content: 'y'.repeat(LIMITS.message),
    timestamp: new Date().toISOString(),
  };
  const interactions = Array.from({ length: 32 }, () => entry);
  await cluster.db.collection('tasks').updateOne({ id }, { $set: { interactions } });

  const before = residentMb();
  const followers = await Promise.all(
    Array.from({ length: 100 }, async () => {
      const headers = { authorization: `Bearer ${TOKEN}` };
      const request = get(`${cluster.url}/api/tasks/${id}/events`, { headers });
      const [reply] = (await once(request, 'response')) as [IncomingMessage];
      await until('the task to start arriving', () => reply.readableLength > 1000);
      return request;
    }),
  );
  const grown = residentMb() - before;
  for (const follower of followers) follower.destroy();
  // A copy for each would be 600 MB: the task, and its frame.
  expect(grown).toBeLessThan(150);
});

test('of a create and the deletion of its parent, never do both succeed', async () => {
  const other = await cluster.startApi();
  const outcomes = new Set<string>();
  for (let round = 0; round < 40; round += 1) {
    const parent = await cluster.client.createTask({ instructions: 'No runner has this agent.' });
    const [created, deleted] = await Promise.allSettled([
      cluster.client.createTask({ ...shellTask(finish()), start_from: parent.id }),
      other.client.deleteTask(parent.id),
    ]);
    const children = await cluster.db.collection('tasks').countDocuments({ start_from: parent.id });
    expect(children).toBe(created.status === 'fulfilled' ? 1 : 0);
    outcomes.add(`${created.status} ${deleted.status}`);
  }
  expect(outcomes).not.toContain('fulfilled fulfilled');
  await other.end();
});

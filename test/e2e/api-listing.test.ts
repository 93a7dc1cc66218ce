import { createClient, type ListQuery, type Task } from '@debrief/shared/client';
import { describe, expect, test } from '@jest/globals';
import { TOKEN } from '../support/cluster.ts';
import { expectProblem, json } from '../support/http.ts';
import { useCluster } from '../support/use-cluster.ts';

const cluster = useCluster({
  runners: 0,
  summarizers: 0,
  env: { DEBRIEF_TOKEN: `tester:${TOKEN},bot:bot-secret` },
});
const bot = () => createClient({ url: cluster.url, token: 'bot-secret' });
const namesOf = async (query: ListQuery) =>
  (await cluster.client.listTasks(query)).data.map(({ name }) => name);

describe('an idempotency key', () => {
  const post = (key: string, body: object) =>
    cluster.request('/api/tasks', json('POST', body, { 'idempotency-key': key }));

  test('gives one task to 20 racing requests', async () => {
    const body = { instructions: 'Once only.', tags: ['race'] };
    const replies = await Promise.all(Array.from({ length: 20 }, () => post('race', body)));
    const tasks = await Promise.all(replies.map((reply) => reply.json() as Promise<Task>));
    expect(new Set(replies.map(({ status }) => status))).toEqual(new Set([201]));
    expect(replies.filter(({ headers }) => !headers.has('idempotent-replayed'))).toHaveLength(1);
    expect(new Set(tasks.map(({ id }) => id)).size).toBe(1);
    expect(await namesOf({ tag: 'race' })).toEqual(['Once only.']);
  });

  test('ignores the order of keys, and refuses another body', async () => {
    const first = await post('order', { instructions: 'x', metadata: { a: '1', b: '2' } });
    const again = await post('order', { metadata: { b: '2', a: '1' }, instructions: 'x' });
    expect(again.headers.get('location')).toBe(first.headers.get('location'));
    const other = post('order', { instructions: 'x', metadata: { a: '1', b: '3' } });
    await expectProblem(other, 422, 'idempotency_mismatch');
  });

  test("belongs to its token's name", async () => {
    const options = { idempotencyKey: 'nightly' };
    const mine = await cluster.client.createTask({ instructions: 'Mine.' }, options);
    const theirs = await bot().createTask({ instructions: 'Theirs.' }, options);
    expect(theirs.id).not.toBe(mine.id);
  });

  test('is not used up by a request that was refused', async () => {
    expect((await post('typo', { instructions: 'x', agent: { type: 'cluade' } })).status).toBe(400);
    expect((await post('typo', { instructions: 'x', agent: { type: 'claude' } })).status).toBe(201);
  });
});

test('filters combine, and rows leave out the long fields', async () => {
  const { client } = cluster;
  const a = await client.createTask({ instructions: 'a', tags: ['filters', 'red'] });
  const b = await bot().createTask({ instructions: 'b', tags: ['filters'] });
  await client.createTask({ instructions: 'c', tags: ['filters', 'red'], depends_on: [b.id] });
  await client.sendMessage(a.id, { content: 'More.' });
  await client.cancel(a.id);

  const tag = 'filters';
  expect(await namesOf({ tag })).toEqual(['c', 'b', 'a']);
  expect(await namesOf({ tag: 'red', status: 'working' })).toEqual(['c']);
  expect(await namesOf({ tag, state: 'queued' })).toEqual(['b']);
  expect(await namesOf({ tag, created_by: 'tester' })).toEqual(['c', 'a']);
  expect(await namesOf({ tag, status: 'done' })).toEqual([]);

  const { instructions, interactions, ...row } = await client.getTask(a.id);
  expect([instructions, interactions?.length]).toEqual(['a', 1]);
  expect(await client.listTasks({ id_prefix: a.id.slice(0, 10) })).toEqual({
    data: [row],
    next_cursor: null,
  });
});

test('a search finds tasks that have all the words, and takes no operators', async () => {
  const { client } = cluster;
  await client.createTask({ name: 'Login', instructions: 'Mend the flaky OAuth test in auth.ts' });
  await client.createTask({ name: 'Café menu', instructions: 'Mend it', tags: ['flaky'] });
  await client.createTask({ name: 'Docs', instructions: 'Describe oauth' });

  expect(await namesOf({ q: 'oauth' })).toEqual(['Docs', 'Login']);
  expect(await namesOf({ q: 'FLAKY  mend' })).toEqual(['Café menu', 'Login']);
  expect(await namesOf({ q: 'login flaky' })).toEqual(['Login']);
  expect(await namesOf({ q: 'auth.ts' })).toEqual(['Login']);
  expect(await namesOf({ q: 'CAFÉ' })).toEqual(['Café menu']);
  expect(await namesOf({ q: 'describe auth' })).toEqual([]);
  expect(await namesOf({ q: 'mend', tag: 'flaky' })).toEqual(['Café menu']);
  for (const q of ['oauth -login', '.*', '"', '\\', '(']) expect(await namesOf({ q })).toEqual([]);
});

test('a word that very many tasks hold is found by the same rules as a rare one', async () => {
  const { client } = cluster;
  const { id } = await client.createTask({ name: 'Copy', instructions: 'A widget.' });
  await client.cancel(id);
  const tasks = cluster.db.collection<{ _id: string }>('tasks');
  const original = await tasks.findOne({ _id: id });
  const copies = Array.from({ length: 1200 }, (_, n) => n.toString(16).padStart(16, '0'));
  await tasks.insertMany(copies.map((_id) => ({ ...original, _id, id: _id })));
  await client.createTask({ name: 'Rare', instructions: 'The WIDGET sprocket' });
  await client.createTask({ name: 'Plural', instructions: 'Two widgets' });

  expect(await namesOf({ q: 'widget', limit: 2 })).toEqual(['Rare', 'Copy']);
  expect(await namesOf({ q: 'widget sprocket' })).toEqual(['Rare']);
});

test.each([{ tag: 'paged' }, { q: 'paged' }])(
  'pages of %j have no gap or repeat while tasks come and go',
  async (filter) => {
    const { client } = cluster;
    const add = () => client.createTask({ instructions: 'x', tags: ['paged'] });
    await Promise.all(Array.from({ length: 23 }, add));
    const all = (await client.listTasks({ ...filter, limit: 200 })).data.map(({ id }) => id);

    const seen: string[] = [];
    for (let cursor: string | null | undefined; cursor !== null; ) {
      const page = await client.listTasks({ ...filter, limit: 5, cursor });
      seen.push(...page.data.map(({ id }) => id));
      cursor = page.next_cursor;
      await add();
      await client.deleteTask(seen.at(-1)!);
    }
    expect(seen).toEqual(all);
  },
);

test('the counts show a change at once', async () => {
  const { client } = cluster;
  const before = (await client.getStats()).counts;
  const { id } = await client.createTask({ instructions: 'x', tags: ['counted'] });
  expect((await client.getStats()).counts).toEqual({ ...before, working: before.working + 1 });
  await client.cancel(id);
  expect(await client.getStats()).toEqual({
    counts: { ...before, cancelled: before.cancelled + 1 },
    tags: expect.arrayContaining(['counted']),
  });
});

import { createClient, type ListQuery, type Task } from '@debrief/shared/client';
import { connectStore, indexForSearch, type Store } from '@debrief/shared/store';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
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

describe('a search', () => {
  const tasks = () => cluster.db.collection<{ _id: string; updated_at: string }>('tasks');
  const terms = () => cluster.db.collection<{ _id: string }>('search_terms');
  let store: Store;
  let asked: string;

  /** What the API does by itself a minute later. */
  async function catchUp() {
    const [latest] = await tasks().find().sort({ updated_at: -1 }).limit(1).toArray();
    const until = new Date(Date.parse(latest!.updated_at) + 1);
    for await (const _ of indexForSearch(store, until));
  }

  beforeAll(async () => {
    const { client } = cluster;
    store = await connectStore(cluster.mongod.url, 60_000);
    await client.createTask({
      name: 'Login',
      instructions: 'Mend the flaky OAuth test in auth.ts',
    });
    await client.createTask({ name: 'Café menu', instructions: 'Mend it', tags: ['flaky'] });
    await client.createTask({ name: 'Docs', instructions: 'Describe oauth' });
    await client.createTask({
      name: 'Bills',
      instructions: 'PaymentRetryScheduler drops invoices',
    });
    await client.createTask({ name: '修复登录页面', instructions: 'Port it to C++17' });
    await client.createTask({ name: 'Long', instructions: `${'pad '.repeat(50_000)} zebra` });
    asked = (await client.createTask({ name: 'Asked', instructions: 'Set it up' })).id;
    await client.sendMessage(asked, { content: 'Mind the gazebos' });
    await client.cancel(asked);
    const question = { id: 'q', source: 'tool', content: 'Postgres or SQLite?', items: [] };
    await tasks().updateOne({ _id: asked }, { $set: { question, error: 'ECONNREFUSED' } });
  });
  afterAll(() => store.close());

  describe.each(['new', 'indexed'])('among %s tasks', (age) => {
    beforeAll(async () => {
      if (age === 'indexed') await catchUp();
    });

    test.each([
      ['oauth', ['Docs', 'Login']],
      ['FLAKY  mend', ['Café menu', 'Login']],
      ['login flaky', ['Login']],
      ['describe flaky', []],
      ['auth.ts', ['Login']],
      ['CAFÉ', ['Café menu']],
      ['invoice', ['Bills']],
      ['voice', ['Bills']],
      ['Payment retry', ['Bills']],
      ['mentRetrySchedule', ['Bills']],
      ['登录', ['修复登录页面']],
      ['页', ['修复登录页面']],
      ['登页', []],
      ['c++', ['修复登录页面']],
      ['zebra', ['Long']],
      ['sqlite', ['Asked']],
      ['refused', ['Asked']],
      ['gazebo', ['Asked']],
    ])('for %s finds %j', async (q, names) => {
      expect(await namesOf({ q })).toEqual(names);
    });

    test('finds an id, alone or in a branch, but not by a few digits', async () => {
      for (const q of [asked, asked.slice(0, 6).toUpperCase(), `debrief/${asked}`]) {
        expect(await namesOf({ q })).toEqual(['Asked']);
      }
      expect(await namesOf({ q: asked.slice(0, 5) })).not.toContain('Asked');
    });

    test('combines with filters, and takes no operators', async () => {
      expect(await namesOf({ q: 'mend', tag: 'flaky' })).toEqual(['Café menu']);
      for (const q of ['oauth -login', '.*', 'o.uth', '"', '\\', '(']) {
        expect(await namesOf({ q })).toEqual([]);
      }
    });
  });

  test('follows a change at once, and keeps no word of a deleted task', async () => {
    await cluster.client.changeTask(asked, { name: 'Quokkas' });
    const found = async () => [await namesOf({ q: 'quokka' }), await namesOf({ q: 'asked' })];
    expect(await found()).toEqual([['Quokkas'], []]);
    await catchUp();
    expect(await found()).toEqual([['Quokkas'], []]);

    expect(await terms().countDocuments({ _id: asked })).toBe(1);
    await cluster.client.deleteTask(asked);
    expect(await terms().countDocuments({ _id: asked })).toBe(0);
  });

  test('among many tasks, reads few for a rare word, and has the same rules for a common one', async () => {
    const { client } = cluster;
    const { id } = await client.createTask({ name: 'Copy', instructions: 'A widget.' });
    await client.cancel(id);
    const original = await tasks().findOne({ _id: id });
    const copies = Array.from({ length: 10_200 }, (_, n) => n.toString(16).padStart(16, '0'));
    const positionOf = (_id: string) => `${original!.updated_at}/${_id}`;
    await tasks().insertMany(
      copies.map((_id) => ({ ...original!, _id, id: _id, position: positionOf(_id) })),
    );
    await client.createTask({ name: 'Rare', instructions: 'The WIDGET sprocket' });
    await client.createTask({ name: 'Plural', instructions: 'Two widgets' });
    expect(await namesOf({ q: 'widget', limit: 3 })).toEqual(['Plural', 'Rare', 'Copy']);

    // An API that stops after one write leaves the rest to the next.
    const stopped = indexForSearch(store, new Date());
    await stopped.next();
    await stopped.return(undefined);
    expect(await namesOf({ q: 'widget rocket' })).toEqual(['Rare']);
    await catchUp();
    expect(await terms().countDocuments()).toBe(await tasks().countDocuments());
    expect(await namesOf({ q: 'widget', limit: 3 })).toEqual(['Plural', 'Rare', 'Copy']);

    await cluster.db.command({ profile: 2 });
    expect(await namesOf({ q: 'widget rocket' })).toEqual(['Rare']);
    expect(await namesOf({ q: 'nowhere', status: 'cancelled' })).toEqual([]);
    expect((await client.getStats({ q: '登录' })).counts.working).toBe(1);
    await cluster.db.command({ profile: 0 });
    const reads = await cluster.db.collection('system.profile').find().toArray();
    const searches = reads.filter(({ command }) => /\$regex|\$text/.test(JSON.stringify(command)));
    expect(searches.length).toBeGreaterThan(10);
    expect(searches.filter(({ docsExamined }) => docsExamined > 100)).toEqual([]);
  });

  test('counts a common word among only the newest tasks of each status, and says so', async () => {
    await cluster.db.collection('system.profile').drop();
    await cluster.db.command({ profile: 2 });
    const common = await cluster.client.getStats({ q: 'widget' });
    await cluster.db.command({ profile: 0 });
    expect(common).toMatchObject({
      counts: { working: 2, cancelled: 10_000 },
      at_least: ['cancelled'],
    });
    const large = { docsExamined: { $gt: 10_000 }, ns: /\.tasks$/ };
    expect(await cluster.db.collection('system.profile').find(large).toArray()).toEqual([]);
    expect(await cluster.client.getStats({ q: 'sprocket' })).not.toHaveProperty('at_least');
  });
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

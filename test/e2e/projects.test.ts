import { createHash } from 'node:crypto';
import type { TaskRequest } from '@debrief/shared/client';
import { beforeAll, describe, expect, test } from '@jest/globals';
import { expectProblem, json } from '../support/http.ts';
import { useCluster } from '../support/use-cluster.ts';

const cluster = useCluster({ runners: 0, summarizers: 0 });

const URL = 'https://git.example/shop.git';
const defaults = {
  repo: { url: 'https://bot:hunter2@git.example/shop.git', push: true, target: 'develop' },
  verify: 'npm test',
  verify_retries: 2,
  priority: 'high' as const,
  tags: ['shop'],
  metadata: { team: 'web' },
  agent: { model: 'big', max_turns: 9, allowed_tools: ['Bash'], system_prompt: 'Be brief.' },
};
const create = (fields: Partial<TaskRequest> = {}, idempotencyKey?: string) =>
  cluster.client.createTask({ instructions: 'x', project: 'shop', ...fields }, { idempotencyKey });

beforeAll(() =>
  cluster.client.putProject('shop', { defaults, secrets: ['NPM_TOKEN'], trust_repo_config: true }),
);

test('a project is shown as it was stored, without credentials, and is replaced whole', async () => {
  const { client } = cluster;
  const stored = await client.putProject('docs', { defaults, secrets: ['A'] });
  expect(stored).toEqual({
    name: 'docs',
    defaults: { ...defaults, repo: { ...defaults.repo, url: URL } },
    secrets: ['A'],
  });
  expect(await client.getProject('docs')).toEqual(stored);
  expect((await client.listProjects()).data).toContainEqual(stored);
  expect(await client.putProject('docs', stored)).toEqual(stored);
  await client.putProject('docs', {});
  expect(await client.getProject('docs')).toEqual({ name: 'docs' });
});

test('`credentials=keep` keeps them for the same repository, and for no other', async () => {
  const { client, db } = cluster;
  const schedules = [
    { name: 'leap', cron: '0 0 29 2 *', task: { instructions: 'x', repo: defaults.repo } },
  ];
  const shown = await client.putProject('kept', { defaults, schedules });
  const stored = () => db.collection('projects').findOne({ name: 'kept' });
  expect(await client.putProject('kept', shown, { credentials: 'keep' })).toEqual(shown);
  expect(await stored()).toMatchObject({ defaults, schedules });

  const repo = { url: 'https://other.example/shop.git' };
  await client.putProject('kept', { ...shown, defaults: { repo } }, { credentials: 'keep' });
  expect(await stored()).toMatchObject({ defaults: { repo }, schedules });
  await client.putProject('kept', shown);
  expect(await stored()).toMatchObject(shown);
});

test('of several saves from one reading, If-Match lets one through', async () => {
  const { client } = cluster;
  await client.putProject('raced', {});
  const { etag } = await client.getProjectWithEtag('raced');
  const save = (max_running: number, tag = etag!) =>
    cluster.request('/api/projects/raced', json('PUT', { max_running }, { 'if-match': tag }));
  const replies = await Promise.all([1, 2, 3, 4, 5, 6].map((count) => save(count)));
  const [won, ...lost] = replies.toSorted((a, b) => a.status - b.status);
  for (const reply of lost) await expectProblem(reply, 412, 'precondition_failed');
  const latest = await client.getProjectWithEtag('raced');
  expect(latest).toEqual({ project: await won!.json(), etag: won!.headers.get('etag') });

  expect((await save(7, `"other", W/${latest.etag}`)).status).toBe(200);
  await client.deleteProject('raced');
  await expectProblem(save(8, '*'), 412, 'precondition_failed');
});

test('of several creations, If-None-Match lets one through, and with no condition all succeed', async () => {
  const statusesOf = async (name: string, headers = {}) => {
    const put = () => cluster.request(`/api/projects/${name}`, json('PUT', {}, headers));
    return (await Promise.all([put(), put(), put()]))
      .map(({ status }) => status)
      .toSorted((a, b) => a - b);
  };
  expect(await statusesOf('once', { 'if-none-match': '*' })).toEqual([200, 412, 412]);
  expect(await statusesOf('thrice')).toEqual([200, 200, 200]);
});

test('a project that was stored without a version can be saved', async () => {
  await cluster.client.putProject('old', {});
  await cluster.db.collection('projects').updateOne({ name: 'old' }, { $unset: { version: true } });
  const { etag: ifMatch } = await cluster.client.getProjectWithEtag('old');
  const save = () => cluster.client.putProject('old', { max_running: 2 }, { ifMatch });
  expect(await save()).toEqual({ name: 'old', max_running: 2 });
  await expect(save()).rejects.toThrow('has been changed or deleted since it was read');
});

describe("a task's fields", () => {
  test("come from its project, and then from Debrief's own defaults", async () => {
    const task = await create();
    expect(task).toMatchObject({
      ...defaults,
      repo: { ...defaults.repo, url: URL },
      project: 'shop',
      secrets: ['NPM_TOKEN'],
      trust_repo_config: true,
      timeout_seconds: 3600,
    });
    const stored = await cluster.db.collection('tasks').findOne({ id: task.id });
    expect(stored?.fetch_url).toBe(defaults.repo.url);
  });

  test("beat the project's, even where they equal Debrief's defaults", async () => {
    const own = { priority: 'normal' as const, verify_retries: 0, tags: ['mine'] };
    const task = await create({
      ...own,
      repo: { push: false },
      metadata: { a: '1' },
      agent: { model: 'small' },
    });
    expect(task).toMatchObject(own);
    expect(task.repo).toEqual({ url: URL, push: false, target: 'develop' });
    expect(task.metadata).toEqual({ team: 'web', a: '1' });
    expect(task.agent).toEqual({ ...defaults.agent, type: 'claude', model: 'small' });
  });

  test('take nothing that was meant for another agent or another repository', async () => {
    const task = await create({ agent: { type: 'codex' }, repo: { url: '/srv/other' } });
    expect(task.agent).toEqual({ type: 'codex', system_prompt: 'Be brief.' });
    expect(task.repo).toEqual({ url: '/srv/other' });
    expect((await create({ start_from: task.id })).repo).toEqual({ url: '/srv/other' });
  });

  test('leave out the defaults that `without` names', async () => {
    await cluster.client.putProject('strict', { defaults: { ...defaults, review: {} } });
    const task = await create({
      project: 'strict',
      without: ['review', 'priority', 'agent'],
      agent: { model: 'small' },
    });
    expect(task).toMatchObject({ verify: 'npm test', priority: 'normal' });
    expect([task.review, task.agent]).toEqual([undefined, { type: 'claude', model: 'small' }]);
  });

  test('take a result_schema unchanged, though MongoDB has its own use for $ref and $id', async () => {
    const result_schema = {
      $ref: '#/definitions/list',
      $id: 'report',
      definitions: { list: { type: 'array' } },
    };
    const nightly = { instructions: 'x', result_schema };
    const project = {
      defaults: { result_schema },
      schedules: [{ name: 'yearly', cron: '@yearly', task: nightly }],
    };
    await cluster.client.putProject('reports', project);
    expect(await cluster.client.getProject('reports')).toEqual({ name: 'reports', ...project });
    expect((await create({ project: 'reports' })).result_schema).toEqual(result_schema);
  });

  test('are copied, so that changing or deleting the project changes no task', async () => {
    await cluster.client.putProject('brief', { defaults: { verify: 'old' } });
    const task = await create({ project: 'brief' }, 'once');
    await cluster.client.putProject('brief', { defaults: { verify: 'new' } });
    expect(await create({ project: 'brief' }, 'once')).toMatchObject({
      id: task.id,
      verify: 'old',
    });
    await cluster.client.deleteProject('brief');
    expect((await cluster.client.listTasks({ project: 'brief' })).data).toMatchObject([
      { verify: 'old' },
    ]);
    await expect(create({ project: 'brief' })).rejects.toThrow('there is no project brief');
    await expect(cluster.client.deleteProject('brief')).rejects.toThrow('There is no project');
  });

  test('cannot name secrets or trust a repository, which only a project can', async () => {
    for (const fields of [{ secrets: ['NPM_TOKEN'] }, { trust_repo_config: true }]) {
      const reply = cluster.request('/api/tasks', json('POST', { instructions: 'x', ...fields }));
      await expectProblem(reply, 400, 'invalid_request');
    }
  });
});

test('an idempotency key has the digest that release 0.1 gave it', async () => {
  const { id } = await create({ project: undefined }, 'old');
  const released =
    '{"instructions":"x","max_attempts":3,"priority":"normal","timeout_seconds":3600,"verify_retries":0}';
  const stored = await cluster.db.collection('tasks').findOne({ id });
  expect(stored?.idempotency.digest).toBe(
    createHash('sha256').update(released).digest('base64url'),
  );
  expect((await create({ project: undefined, priority: 'normal' }, 'old')).id).toBe(id);
});

test.each<[string, object]>([
  ['defaults.instructions', { defaults: { instructions: 'x' } }],
  ['defaults.project', { defaults: { project: 'shop' } }],
  ['defaults.priority', { defaults: { priority: 'urgent' } }],
  ['defaults.repo.url', { defaults: { repo: { url: 'ext::sh' } } }],
  ['defaults.agent.type', { defaults: { agent: { type: 'cluade' } } }],
  ['defaults.agent.max_budget_usd', { defaults: { agent: { type: 'codex', max_budget_usd: 1 } } }],
  ['defaults.result_schema', { defaults: { result_schema: { type: 'thing' } } }],
  ['defaults.without', { defaults: { without: ['review'] } }],
  ['secrets.0', { secrets: ['NPM_TOKEN=hunter2'] }],
  ['secrets.1', { secrets: ['A', 'DEBRIEF_TOKEN'] }],
  ['secrets.0', { secrets: ['MONGODB_URL'] }],
  ['name', { name: 'other' }],
])('a project with a bad %s is refused', async (field, body) => {
  const problem = await expectProblem(
    cluster.request('/api/projects/bad', json('PUT', body)),
    400,
    'invalid_request',
  );
  expect(problem.errors?.map((error) => error.field)).toEqual([field]);
  expect(problem.detail).not.toContain('hunter2');
});

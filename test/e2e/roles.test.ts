import { createHmac } from 'node:crypto';
import type { ChangeEvent, Role } from '@debrief/shared/client';
import { beforeAll, describe, expect, test } from '@jest/globals';
import { startCluster, TOKEN } from '../support/cluster.ts';
import { expectProblem, json, statusOf } from '../support/http.ts';
import { tokenFor } from '../support/tokens.ts';
import { useCluster } from '../support/use-cluster.ts';
import { until } from '../support/wait.ts';

const cluster = useCluster({ runners: 0, summarizers: 0 });
const create = (project?: string, fields: object = {}) =>
  cluster.client.createTask({ instructions: 'Count the invoices', project, ...fields });

let member: Awaited<ReturnType<typeof tokenFor>>;
let viewer: typeof member;

beforeAll(async () => {
  for (const name of ['ours', 'theirs']) {
    await cluster.client.putProject(name, { defaults: { sandbox: true } });
  }
  member = await tokenFor(cluster, 'member', ['ours']);
  viewer = await tokenFor(cluster, 'viewer', ['ours']);
});

describe('every route in the OpenAPI document', () => {
  const ROLES: Role[] = ['viewer', 'member', 'admin'];
  // Written out here, so that opening a route to more people fails this test until it is listed.
  const FOR_VIEWERS =
    /^(GET (\/api\/(tasks(?!.*conversation).*|events|stats|usage|agents|projects.*|openapi\.json)|\/healthz|\/readyz)|\w+ \/api\/session)$/;
  const FOR_MEMBERS = /^POST \/api\/(files|tasks(\/\{id\}\/(answer|messages|cancel|retry))?)$/;

  async function listRoutes() {
    const { paths } = (await (await cluster.request('/api/openapi.json')).json()) as {
      paths: Record<string, object>;
    };
    const routes = Object.entries({ ...paths, '/admin/queues': { get: {} } }).flatMap(
      ([path, methods]) => Object.keys(methods).map((method) => `${method.toUpperCase()} ${path}`),
    );
    expect(routes.length).toBeGreaterThan(30);
    return routes;
  }

  async function call(who: typeof member, route: string, id: string) {
    const [method = '', path = ''] = route.split(' ');
    const body = route === 'POST /api/tasks' ? { instructions: 'x', project: 'ours' } : undefined;
    const filled = path.replace('{id}', id).replace(/\{\w+\}/g, 'spare');
    const response = await who.send(method, filled, body);
    if (response.ok) await response.body?.cancel();
    return { status: response.status, text: response.ok ? '' : await response.text() };
  }

  test.each(ROLES)('lets a %s do what the role may, and gives a 403 for the rest', async (role) => {
    const who = await tokenFor(cluster, role, ['ours']);
    const [got, wanted]: Record<string, string>[] = [{}, {}];
    for (const route of await listRoutes()) {
      const id = route.includes('{id}') ? (await create('ours')).id : '';
      const { status, text } = await call(who, route, id);
      const isFault = status === 401 || status >= 500 || text.includes('There is no task');
      got![route] = isFault ? text : status === 403 ? 'refused' : 'allowed';
      const needed = FOR_VIEWERS.test(route) ? 0 : FOR_MEMBERS.test(route) ? 1 : 2;
      wanted![route] = ROLES.indexOf(role) >= needed ? 'allowed' : 'refused';
    }
    expect(got).toEqual(wanted);
  });

  test("answers for another project's task, or one with none, as for a task that does not exist", async () => {
    const hidden = [await create('theirs'), await create(undefined, { sandbox: true })];
    const missing = '0'.repeat(16);
    for (const route of (await listRoutes()).filter((each) => each.includes('{id}'))) {
      for (const who of [viewer, member]) {
        const { text } = await call(who, route, missing);
        for (const { id } of hidden) {
          const expected = { status: 404, text: text.replaceAll(missing, id) };
          expect([route, await call(who, route, id)]).toEqual([route, expected]);
        }
      }
    }
    await expectProblem(
      viewer.send('GET', `/api/tasks/${hidden[0]!.id}?wait=30`),
      404,
      'not_found',
    );
    await expectProblem(viewer.send('GET', '/api/projects/theirs'), 404, 'not_found');
  });
});

test("another project's tasks are in no list, count, search or stream", async () => {
  await cluster.client.putProject('small', {});
  const { client } = await tokenFor(cluster, 'viewer', ['small']);
  const seen: ChangeEvent[] = [];
  const stop = new AbortController();
  const reading = (async () => {
    for await (const event of client.changes({ signal: stop.signal })) seen.push(event);
  })().catch(() => {});
  const own = await create('small', { tags: ['open'] });
  await until('the stream', async () => {
    await cluster.client.changeTask(own.id, { name: `Renamed ${Date.now()}` });
    return seen.length > 0;
  });

  const other = await create('theirs', { tags: ['secret'], instructions: 'Count the zebras' });
  const ids = async (query = {}) => (await client.listTasks(query)).data.map(({ id }) => id);
  expect(await ids()).toEqual([own.id]);
  expect(await ids({ q: 'invoices' })).toEqual([own.id]);
  expect(await ids({ project: ['small', 'theirs'] })).toEqual([own.id]);
  for (const query of [
    { q: 'zebras' },
    { q: other.id },
    { project: 'theirs' },
    { tag: 'secret' },
    { id_prefix: other.id },
  ]) {
    expect(await ids(query)).toEqual([]);
  }
  expect(await client.getStats()).toMatchObject({ counts: { working: 1 }, tags: ['open'] });
  expect((await client.listProjects()).data).toEqual([{ name: 'small' }]);

  for (const { id } of [other, own]) await cluster.client.deleteTask(id);
  await until('the deletion', () => seen.some(({ event }) => event === 'deleted'));
  stop.abort();
  await reading;
  expect(new Set(seen.map(({ data }) => data.id))).toEqual(new Set([own.id]));
});

describe('a member', () => {
  const tryCreate = (fields: object) =>
    member.send('POST', '/api/tasks', { instructions: 'x', project: 'ours', ...fields });

  test('creates tasks with the listed fields, which are marked as touched', async () => {
    const first = await create('ours');
    const task = await member.client.createTask({
      project: 'ours',
      instructions: 'x',
      name: 'Mine',
      tags: ['a'],
      metadata: { ticket: '7' },
      priority: 'high',
      depends_on: [first.id],
      start_from: first.id,
      agent: { type: 'codex', model: 'small' },
    });
    expect(task).toMatchObject({ created_by: member.name, sandbox: true, touched_by_member: true });
    expect(first.touched_by_member).toBeUndefined();
    expect((await create('ours', { start_from: task.id })).touched_by_member).toBe(true);
  });

  test('may give no other field of any request', async () => {
    const { components } = (await (await cluster.request('/api/openapi.json')).json()) as {
      components: { schemas: Record<string, { properties: object }> };
    };
    const { id } = await create('ours');
    const open =
      /^(project|instructions|name|tags|metadata|attachments|priority|not_before|depends_on|start_from|agent|content|interrupt|on_behalf_of)$/;
    const paths = {
      CreateTask: '/api/tasks',
      Message: `/api/tasks/${id}/messages`,
      Retry: `/api/tasks/${id}/retry`,
    };
    for (const [schema, path] of Object.entries(paths)) {
      const closed = Object.keys(components.schemas[schema]!.properties).filter(
        (key) => !open.test(key),
      );
      expect(closed).toContain('timeout_seconds');
      for (const field of [
        ...closed,
        'agent.system_prompt',
        'agent.max_budget_usd',
        'agent.fallback',
      ]) {
        const [outer = '', inner] = field.split('.');
        const body = { [outer]: inner ? { [inner]: 1 } : 1 };
        const { errors } = await expectProblem(member.send('POST', path, body), 403, 'forbidden');
        expect(errors?.[0]?.field).toBe(field);
      }
    }
  });

  test('cannot create a task outside its projects, or build on one', async () => {
    for (const project of [undefined, 'theirs', 'unknown']) {
      await expectProblem(tryCreate({ project }), 403, 'forbidden');
    }
    const { id } = await create('theirs');
    for (const fields of [{ depends_on: [id] }, { start_from: id }]) {
      const { detail } = await expectProblem(tryCreate(fields), 400, 'invalid_request');
      expect(detail).toContain(`there is no task ${id}`);
    }
    const both = await tokenFor(cluster, 'member', ['ours', 'theirs']);
    const across = { instructions: 'x', project: 'ours', start_from: id };
    await expectProblem(both.send('POST', '/api/tasks', across), 403, 'forbidden');
  });

  test('can neither create nor steer a task that is not sandboxed', async () => {
    await cluster.client.putProject('bare', {});
    const { send } = await tokenFor(cluster, 'member', ['bare', 'ours']);
    await expectProblem(
      send('POST', '/api/tasks', { instructions: 'x', project: 'bare' }),
      403,
      'forbidden',
    );
    const { id } = await create('ours', { sandbox: false });
    for (const action of ['answer', 'messages', 'cancel', 'retry']) {
      await expectProblem(send('POST', `/api/tasks/${id}/${action}`), 403, 'forbidden');
    }
  });

  test('marks the task that it steers, for good', async () => {
    const { id } = await create('ours');
    expect(
      (await cluster.client.sendMessage(id, { content: 'More' })).touched_by_member,
    ).toBeUndefined();
    await member.client.sendMessage(id, { content: 'And this' });
    await cluster.client.cancel(id);
    expect((await cluster.client.retry(id)).touched_by_member).toBe(true);
  });

  test('cannot choose an agent that escapes the budget', async () => {
    const agent = { max_budget_usd: 2 };
    await cluster.client.putProject('capped', { defaults: { sandbox: true, agent } });
    const { client, send } = await tokenFor(cluster, 'member', ['capped']);
    const body = { instructions: 'x', project: 'capped' };
    const escape = { agent: { type: 'codex' } };
    await expectProblem(send('POST', '/api/tasks', { ...body, ...escape }), 403, 'forbidden');

    const task = await client.createTask({ ...body, agent: { type: 'claude', model: 'big' } });
    expect(task.agent).toEqual({ type: 'claude', model: 'big', max_budget_usd: 2 });
    const path = `/api/tasks/${task.id}`;
    await expectProblem(
      send('POST', `${path}/messages`, { content: 'x', ...escape }),
      403,
      'forbidden',
    );
    await client.cancel(task.id);
    await expectProblem(send('POST', `${path}/retry`, escape), 403, 'forbidden');
    const retried = await client.retry(task.id, { agent: { model: 'small' } });
    expect(retried.agent).toEqual({ type: 'claude', model: 'small', max_budget_usd: 2 });
  });

  test('does not get, by an idempotency key, the task of an earlier token of its name', async () => {
    const earlier = await tokenFor(cluster, 'member', ['theirs']);
    const send = (secret: string, project: string) =>
      cluster.request(
        '/api/tasks',
        json(
          'POST',
          { instructions: 'x', project },
          { authorization: `Bearer ${secret}`, 'idempotency-key': 'k' },
        ),
      );
    expect((await send(earlier.secret, 'theirs')).status).toBe(201);
    await cluster.client.deleteToken(earlier.name);
    const { secret } = await cluster.client.createToken({
      name: earlier.name,
      role: 'member',
      projects: ['ours'],
    });
    await expectProblem(send(secret, 'theirs'), 403, 'forbidden');
    await expectProblem(send(secret, 'ours'), 422, 'idempotency_mismatch');
  });
});

async function signIn(token: string, cookie = '', url = cluster.url) {
  const headers = { authorization: `Bearer ${token}`, cookie };
  const response = await fetch(`${url}/api/session`, { method: 'POST', headers });
  return response.headers.get('set-cookie')!.split(';')[0]!;
}

const statusWith = (cookie: string, method?: string, url = cluster.url) =>
  statusOf(`${url}/api/session`, { cookie }, method);

describe('a stored token', () => {
  test('shows its secret once, and it is neither stored nor logged', async () => {
    const { name, secret, client } = await tokenFor(cluster, 'member', ['ours']);
    const cookie = (await signIn(secret)).split('=')[1]!;
    expect(await client.getSession()).toEqual({ name, role: 'member', projects: ['ours'] });
    expect((await cluster.client.listTokens()).data).toContainEqual({
      name,
      role: 'member',
      projects: ['ours'],
      created_at: expect.any(String),
      created_by: 'tester',
    });
    await cluster.api.waitForOutput(new RegExp(`"by":"tester","token":"${name}".*token created`));
    const stored = await Promise.all(
      ['tokens', 'sessions'].map((each) => cluster.db.collection(each).find().toArray()),
    );
    for (const text of [JSON.stringify(stored), cluster.api.output()]) {
      expect(text).not.toContain(secret);
      expect(text).not.toContain(cookie);
    }
  });

  test("cannot take another's name, or one that Debrief signs with", async () => {
    const named = (name: string) =>
      cluster.request('/api/tokens', json('POST', { name, role: 'admin' }));
    for (const name of [member.name, 'tester']) await expectProblem(named(name), 409, 'name_taken');
    for (const name of ['review', 'Debrief', 'forge:ann', '']) {
      await expectProblem(named(name), 400, 'invalid_request');
    }
    await expect(cluster.client.deleteToken('tester')).rejects.toThrow('DEBRIEF_TOKEN');
  });

  test('ends on every API process, with its sessions, streams and waits', async () => {
    const other = await cluster.startApi();
    const { name, secret, headers } = await tokenFor(cluster, 'viewer', ['ours']);
    const cookie = await signIn(secret);
    const { id } = await create('ours');
    const waiting = fetch(`${other.url}/api/tasks/${id}?wait=55`, { headers });
    const streams = await Promise.all([
      fetch(`${other.url}/api/events`, { headers }),
      fetch(`${other.url}/api/tasks/${id}/events`, { headers: { cookie } }),
    ]);
    expect(streams.map(({ status }) => status)).toEqual([200, 200]);

    await cluster.client.deleteToken(name);
    expect(await statusOf(`${other.url}/api/tasks`, headers)).toBe(401);
    await Promise.all(streams.map((stream) => stream.text()));
    await expectProblem(waiting, 401, 'unauthorized');
    await cluster.client.createToken({ name, role: 'admin' });
    expect(await statusWith(cookie, 'GET', other.url)).toBe(401);
    await other.end();
  });
});

describe('a browser session', () => {
  test("is dead after signing out, with its other tabs' streams, and no other browser's", async () => {
    const [first, elsewhere] = [await signIn(TOKEN), await signIn(TOKEN)];
    const stream = await fetch(`${cluster.url}/api/events`, { headers: { cookie: first } });
    const second = await signIn(TOKEN, first);
    expect(await statusWith(second, 'DELETE')).toBe(204);
    await stream.text();
    for (const method of ['GET', 'POST']) expect(await statusWith(first, method)).toBe(401);
    expect(await statusWith(elsewhere)).toBe(200);
  });

  test('ends when another person signs in to that browser', async () => {
    const first = await signIn(TOKEN);
    const second = await signIn(viewer.secret, first);
    expect([await statusWith(first), await statusWith(second)]).toEqual([401, 200]);
  });

  test('of release 0.1 works until it is signed out', async () => {
    const end = Date.now() + 3_600_000;
    const signature = createHmac('sha256', TOKEN).update(`debrief session until ${end}`);
    const cookie = `debrief_session=${end}.${signature.digest('base64url')}`;
    const statuses = [];
    for (const method of ['GET', 'DELETE', 'GET']) statuses.push(await statusWith(cookie, method));
    expect(statuses).toEqual([200, 204, 401]);
  });

  test('is kept apart from that of another Debrief on the same host', async () => {
    const other = await startCluster({ runners: 0, summarizers: 0 });
    try {
      const [here, there] = [await signIn(TOKEN), await signIn(TOKEN, '', other.url)];
      expect(here.split('=')[0]).not.toBe(there.split('=')[0]);
      expect(await statusWith(there)).toBe(401);
      const both = `${here}; ${there}`;
      expect(await statusWith(both, 'DELETE')).toBe(204);
      expect([await statusWith(both), await statusWith(both, 'GET', other.url)]).toEqual([
        401, 200,
      ]);
    } finally {
      await other.stop();
    }
  });
});

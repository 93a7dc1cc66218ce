import { gzipSync } from 'node:zlib';
import type { Task } from '@debrief/shared/client';
import { LIMITS } from '@debrief/shared/task';
import { describe, expect, test } from '@jest/globals';
import { expectProblem, json } from '../support/http.ts';
import { useCluster } from '../support/use-cluster.ts';

const cluster = useCluster({ runners: 0, summarizers: 0 });
const UNKNOWN = '0123456789abcdef';
const create = (body: unknown) => cluster.request('/api/tasks', json('POST', body));
const stored = () => cluster.db.collection('tasks').countDocuments();

async function expectRefused(send: () => Promise<Response>, status: number, code: string) {
  const before = await stored();
  const problem = await expectProblem(send(), status, code);
  expect(await stored()).toBe(before);
  return problem;
}

describe('a bad task is refused by the name of its field, and nothing is stored', () => {
  test.each<[string, object]>([
    ['instructions', { instructions: undefined }],
    ['instructions', { instructions: ' \n' }],
    ['instructions', { instructions: 7 }],
    ['instructions', { instructions: { $gt: '' } }],
    ['colour', { colour: 'red' }],
    ['state', { state: 'completed' }],
    ['agent.modle', { agent: { modle: 'opus' } }],
    ['agent.type', { agent: { type: 'never-offered' } }],
    ['agent.type', { agent: { type: 'constructor' } }],
    ['agent.model', { agent: { model: '--dangerous' } }],
    ['agent.model', { agent: { type: 'demo', model: 'opus' } }],
    ['agent.max_budget_usd', { agent: { type: 'codex', max_budget_usd: 1 } }],
    ['agent.max_turns', { agent: { max_turns: 3, fallback: [{ type: 'codex' }] } }],
    ['agent.fallback.0.type', { agent: { fallback: [{ type: 'never-offered' }] } }],
    ['agent.fallback.0.model', { agent: { fallback: [{ type: 'demo', model: 'x' }] } }],
    ['tags.1', { tags: ['fine', { $ne: null }] }],
    ['metadata.deep', { metadata: { deep: { er: 'x' } } }],
    ['metadata', { metadata: null }],
    ['metadata._bsontype', { metadata: { _bsontype: 'x' } }],
    ['metadata.__proto__', { metadata: JSON.parse('{"__proto__": "x"}') }],
    ['priority', { priority: 'urgent' }],
    ['timeout_seconds', { timeout_seconds: -1 }],
    ['max_attempts', { max_attempts: 1.5 }],
    ['repo.url', { repo: { url: '--upload-pack=x' } }],
    ['repo.url', { repo: { url: 'ext::sh -c true' } }],
    ['repo.ref', { repo: { url: '/srv/repo', ref: '--output=x' } }],
    ['depends_on.0', { depends_on: ['nonsense'] }],
    ['depends_on.0', { depends_on: [UNKNOWN] }],
    ['start_from', { start_from: UNKNOWN }],
  ])('%s in %j', async (field, fields) => {
    const send = () => create({ instructions: 'Do it.', ...fields });
    const problem = await expectRefused(send, 400, 'invalid_request');
    expect(problem.errors?.map((error) => error.field)).toEqual([field]);
    expect(problem.detail).toContain(`${field}: `);
  });

  const valid = '{"instructions": "é"}';
  const deep = `{"instructions": "x", "tags": ${'['.repeat(400_000)}${']'.repeat(400_000)}}`;
  const many = JSON.stringify({ instructions: 'x', tags: Array(300_000).fill(0) });
  const type = (value: string) => ({ 'content-type': value });
  test.each<[string, string | Uint8Array, Record<string, string>, number, string]>([
    ['cut-off JSON', '{"instructions": "x', {}, 400, 'malformed_json'],
    ['no body', '', {}, 400, 'invalid_request'],
    ['null', 'null', {}, 400, 'invalid_request'],
    ['an array', '[]', {}, 400, 'invalid_request'],
    ['deep nesting', deep, {}, 400, 'invalid_request'],
    ['very many faults', many, {}, 400, 'invalid_request'],
    ['Latin-1 sent as UTF-8', Buffer.from(valid, 'latin1'), {}, 400, 'malformed_json'],
    ['broken gzip', valid, { 'content-encoding': 'gzip' }, 400, 'malformed_json'],
    ['an unknown encoding', valid, { 'content-encoding': 'zip' }, 415, 'unsupported_media_type'],
    ['a form', valid, type('application/x-www-form-urlencoded'), 415, 'unsupported_media_type'],
    ['a broken type', valid, type(';;/'), 415, 'unsupported_media_type'],
    ['a bad charset', valid, type('application/json; charset=x'), 415, 'unsupported_media_type'],
    ['a gzip bomb', gzipSync(Buffer.alloc(50e6)), { 'content-encoding': 'gzip' }, 413, 'too_large'],
  ])('%s', async (_, body, headers, status, code) => {
    const send = () => cluster.request('/api/tasks', { method: 'POST', body, headers });
    const problem = await expectRefused(send, status, code);
    expect(problem.detail.length).toBeLessThan(4000);
  });
});

test.each([
  ['with a BOM', Buffer.from('\ufeff{"instructions": "é"}'), 'application/json'],
  [
    'in Latin-1',
    Buffer.from('{"instructions": "é"}', 'latin1'),
    'application/json; charset=latin1',
  ],
])('a body %s gives the same text', async (_, body, type) => {
  const headers = { 'content-type': type };
  const response = await cluster.request('/api/tasks', { method: 'POST', body, headers });
  expect(await response.json()).toMatchObject({ instructions: 'é' });
});

test('text that looks like a query or a field path is stored as it is', async () => {
  const fields = {
    instructions: '$HOME is fine\0',
    tags: ['$where'],
    metadata: { $set: '$x', 'a.b': '', language: 'none of them' },
  };
  const { id } = await cluster.client.createTask(fields);
  expect(await cluster.client.getTask(id)).toMatchObject(fields);
});

test.each([
  ['/api/tasks?colour=red', 'colour'],
  ['/api/tasks?status[$ne]=done', 'status[$ne]'],
  ['/api/tasks?status=asleep', 'status'],
  ['/api/tasks?q=a&q=b', 'q'],
  ['/api/tasks?since=yesterday', 'since'],
  ['/api/tasks?metadata=x', 'metadata'],
  ['/api/tasks?limit=201', 'limit'],
  ['/api/tasks?limit=0', 'limit'],
  ['/api/tasks?q=%00', 'q'],
  ['/api/tasks?cursor=nonsense', 'cursor'],
  [`/api/tasks/${UNKNOWN}?wait=soon`, 'wait'],
  [`/api/tasks/${UNKNOWN}/log?stream=stdin`, 'stream'],
  [`/api/tasks/${UNKNOWN}/runs?limit=1`, 'limit'],
  ['/api/tasks/%E0%A4%A', 'path'],
  ['/tasks/%zz', 'path'],
])('GET %s names %s', async (path, field) => {
  const problem = await expectProblem(cluster.request(path), 400, 'invalid_request');
  expect(problem.errors?.[0]?.field).toBe(field);
});

test.each([
  ['GET', ''],
  ['GET', '?wait=5'],
  ['DELETE', ''],
  ['POST', '/cancel'],
  ['POST', '/retry'],
  ['POST', '/summarize'],
  ['DELETE', '/pin'],
  ...['/runs', '/log', '/diff', '/bundle', '/events'].map((part) => ['GET', part]),
])('%s /api/tasks/{id}%s is a 404 for an unknown or malformed id', async (method, part) => {
  for (const id of [UNKNOWN, 'nonsense']) {
    await expectProblem(cluster.request(`/api/tasks/${id}${part}`, { method }), 404, 'not_found');
  }
});

test('an unknown route or method is a problem too', async () => {
  await expectProblem(cluster.request('/api/nothing'), 404, 'not_found');
  const response = await cluster.request('/api/tasks', { method: 'PATCH' });
  expect(response.headers.get('allow')).toBe('POST, GET');
  await expectProblem(response, 405, 'method_not_allowed');
});

test('a bad action leaves the task as it was', async () => {
  const { id } = await cluster.client.createTask({ instructions: 'x', agent: { max_turns: 2 } });
  const before = await cluster.client.cancel(id);
  for (const [method, part, body, field] of [
    ['POST', 'answer', {}, 'answer'],
    ['POST', 'answer', { answer: { $ne: '' } }, 'answer'],
    ['POST', 'messages', { content: '' }, 'content'],
    ['POST', 'messages', { content: 'x', agent: { type: 'never-offered' } }, 'agent.type'],
    ['POST', 'retry', { agent: { fallback: [{ type: 'codex' }] } }, 'agent.max_turns'],
    ['POST', 'cancel', { force: true }, 'force'],
    ['PUT', 'pin', { status: 'working' }, 'status'],
  ] as const) {
    const reply = cluster.request(`/api/tasks/${id}/${part}`, json(method, body));
    expect((await expectProblem(reply, 400, 'invalid_request')).errors?.[0]?.field).toBe(field);
  }
  for (const lastEventId of ['nonsense', '0-0-0', '9-0-0']) {
    const headers = { 'last-event-id': lastEventId };
    const reply = cluster.request(`/api/tasks/${id}/events`, { headers });
    await expectProblem(reply, 400, 'invalid_request');
  }
  expect(await cluster.client.getTask(id)).toEqual(before);
});

test("a repository's credentials show in no reply and no log", async () => {
  const url = 'https://someone:hunter2-secret@127.0.0.1/repo.git';
  const created = await (await create({ instructions: 'x', repo: { url } })).text();
  expect((JSON.parse(created) as Task).repo?.url).toBe('https://127.0.0.1/repo.git');
  const others = await Promise.all([
    cluster.request('/api/tasks'),
    create({ instructions: 'x', repo: { url: `${url} ` } }),
    cluster.request('/api/tasks', { method: 'POST', body: 'hunter2' }),
  ]);
  const replies = await Promise.all(others.map((response) => response.text()));
  expect([created, ...replies, cluster.api.output()].join()).not.toContain('hunter2');
});

describe('each limit is in UTF-8 bytes, and is named when it is passed', () => {
  const ofBytes = (bytes: number) => 'é'.repeat(Math.floor(bytes / 2)) + 'x'.repeat(bytes % 2);
  const followUp = (id: string, bytes: number) =>
    cluster.request(`/api/tasks/${id}/messages`, json('POST', { content: ofBytes(bytes) }));

  test('body', async () => {
    const send = (bytes: number) =>
      cluster.request('/api/tasks', { method: 'POST', body: '{"instructions":"x"}'.padEnd(bytes) });
    expect((await send(LIMITS.body)).status).toBe(201);
    const problem = await expectRefused(() => send(LIMITS.body + 1), 413, 'too_large');
    expect(problem.detail).toMatch(/^body: .*2 MB/);
  });

  test('instructions', async () => {
    const send = (bytes: number) => create({ instructions: ofBytes(bytes) });
    expect((await send(LIMITS.instructions)).status).toBe(201);
    const problem = await expectRefused(() => send(LIMITS.instructions + 1), 413, 'too_large');
    expect(problem.detail).toMatch(/^instructions: .*1 MB/);
  });

  test('a follow-up, and an answer', async () => {
    const { id } = await cluster.client.createTask({ instructions: 'x' });
    expect((await followUp(id, LIMITS.message)).status).toBe(200);
    const problem = await expectProblem(followUp(id, LIMITS.message + 1), 413, 'too_large');
    expect(problem.detail).toMatch(/^content: .*64 KB/);

    const answer = (body: object) => cluster.request(`/api/tasks/${id}/answer`, json('POST', body));
    await expectProblem(answer({ answer: ofBytes(LIMITS.message) }), 409, 'question_not_open');
    await expectProblem(answer({ answer: ofBytes(LIMITS.message + 1) }), 413, 'too_large');
    await expectProblem(answer({ answers: [ofBytes(LIMITS.message), 'x'] }), 413, 'too_large');
  });

  test("a task's interactions", async () => {
    const { id } = await cluster.client.createTask({ instructions: 'x' });
    for (let sent = 0; sent < LIMITS.interactions; sent += LIMITS.message) {
      expect((await followUp(id, LIMITS.message)).status).toBe(200);
    }
    const problem = await expectProblem(followUp(id, 1), 413, 'interactions_limit');
    expect(problem.detail).toContain('2 MB');
    expect((await cluster.client.getTask(id)).interactions).toHaveLength(32);
  });
});

test('no bad input was logged as a fault of the API', () => {
  expect(cluster.api.output()).not.toContain('"level":50');
});

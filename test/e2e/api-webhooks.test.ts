import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import type { WebhookPayload } from '@debrief/api/delivery/contract';
import type { TaskRecord } from '@debrief/shared/task';
import { afterAll, afterEach, beforeAll, expect, test } from '@jest/globals';
import { Webhook } from 'standardwebhooks';
import { ask, byRun, finish, shellTask } from '../support/shell-agent.ts';
import { useCluster } from '../support/use-cluster.ts';
import { until } from '../support/wait.ts';

const SECRET = `whsec_${Buffer.from('a made-up signing secret').toString('base64')}`;

interface Delivery {
  path?: string;
  headers: IncomingHttpHeaders;
  payload: WebhookPayload;
}

const received: Delivery[] = [];
/** By the name of the task. Any other is accepted. */
const replies = new Map<string, (res: ServerResponse, attempt: number) => void>();

const receiver = createServer((req, res) => {
  void text(req).then((body) => {
    const headers = req.headers as Record<string, string>;
    const payload = new Webhook(SECRET).verify(body, headers) as WebhookPayload;
    received.push({ path: req.url, headers, payload });
    const reply = replies.get(payload.data.name) ?? (() => res.end());
    reply(res, deliveriesOf(payload.data.id).length);
  });
});
const deliveriesOf = (id: string) => received.filter(({ payload }) => payload.data.id === id);
const typesOf = (id: string) => deliveriesOf(id).map(({ payload }) => payload.type);

// The cluster's own API has no webhook settings, so each test starts the ones that send.
const cluster = useCluster();
const senders: Awaited<ReturnType<typeof cluster.startApi>>[] = [];
async function startSender(credentials = '') {
  const { port } = receiver.address() as AddressInfo;
  const api = await cluster.startApi({
    DEBRIEF_WEBHOOK_URL: `http://${credentials}127.0.0.1:${port}/hook`,
    DEBRIEF_WEBHOOK_SECRET: SECRET,
  });
  senders.push(api);
  return api;
}
const tasks = () => cluster.db.collection<TaskRecord>('tasks');
const drained = (id: string) =>
  until('an empty outbox', async () => !(await tasks().findOne({ id }))?.outbox_due);
const metrics = async () => (await cluster.request('/metrics')).text();

/** A task that changes status three times: cancelled, blocked, done. */
async function changeThrice(name: string) {
  const { id } = await cluster.client.createTask({ instructions: name });
  await cluster.client.cancel(id);
  await cluster.client.pin(id, { status: 'blocked' });
  return cluster.client.pin(id, { status: 'done' });
}
const THRICE = ['task.cancelled', 'task.blocked', 'task.done'];

beforeAll(() => once(receiver.listen(0, '127.0.0.1'), 'listening'));
afterEach(() => Promise.all(senders.splice(0).map((api) => api.end())));
afterAll(() => {
  receiver.closeAllConnections();
  receiver.close();
});

test('each change of status is sent signed, with the row, and without raising rev', async () => {
  const api = await startSender('hook:p%40ssword@');
  const { id } = await cluster.client.createTask({
    ...shellTask(byRun(ask('Which?'), finish())),
    verify: 'true',
  });
  const asked = await until('the question', () => deliveriesOf(id)[0]);
  await cluster.client.answer(id, { answer: 'This', question_id: asked.payload.data.question?.id });
  const { instructions: _, interactions: __, ...row } = await cluster.waitForTask(id);
  await drained(id);

  expect(typesOf(id)).toEqual(['task.waiting_on_you', 'task.working', 'task.done']);
  const { headers, payload } = deliveriesOf(id).at(-1)!;
  expect(payload).toEqual({
    type: 'task.done',
    timestamp: row.updated_at,
    rev: row.rev,
    data: { ...row, url: `${api.url}/tasks/${id}` },
  });
  expect([asked.payload, payload].map(({ data }) => data.brief?.proof)).toEqual([
    undefined,
    'checked',
  ]);
  expect(headers['webhook-id']).toBe(`${id}-${row.rev}`);
  expect(headers.authorization).toBe(`Basic ${btoa('hook:p@ssword')}`);
  expect((await cluster.client.getTask(id)).rev).toBe(row.rev);
});

test('two APIs send each change once, in order for each task', async () => {
  await Promise.all([startSender(), startSender()]);
  const changed = await Promise.all(Array.from({ length: 30 }, () => changeThrice('Shared')));
  for (const { id } of changed) await drained(id);
  expect(changed.map(({ id }) => typesOf(id))).toEqual(Array(30).fill(THRICE));
});

test('an error or a redirect is retried under the same id, and later changes wait for it', async () => {
  replies.set('Failing', (res, attempt) =>
    res.writeHead([500, 307][attempt - 1] ?? 204, { location: '/elsewhere' }).end(),
  );
  const api = await startSender('hook:hidden-password@');
  const { id } = await changeThrice('Failing');
  await drained(id);

  expect(typesOf(id)).toEqual(['task.cancelled', 'task.cancelled', ...THRICE]);
  expect(new Set(deliveriesOf(id).map(({ headers }) => headers['webhook-id'])).size).toBe(3);
  expect(received.map(({ path }) => path)).not.toContain('/elsewhere');
  expect(api.output()).toContain('HTTP 307');
  expect(api.output()).not.toMatch(/hidden-password|whsec_/);
});

test('a receiver that hangs is given up on and retried, and holds up nothing else', async () => {
  replies.set('Hanging', (res, attempt) => attempt > 1 && res.end());
  await startSender();
  const hanging = await changeThrice('Hanging');
  await until('the first attempt', () => typesOf(hanging.id).length > 0);
  const other = await changeThrice('Other');
  await drained(other.id);
  expect([typesOf(hanging.id), typesOf(other.id)]).toEqual([['task.cancelled'], THRICE]);
  await drained(hanging.id);
  expect(typesOf(hanging.id)).toEqual(['task.cancelled', ...THRICE]);
});

test('none is lost when the API is killed in mid-delivery and Redis is wiped', async () => {
  replies.set('Interrupted', (res, attempt) => attempt > 1 && res.end());
  const api = await startSender();
  const { id } = await changeThrice('Interrupted');
  await until('the first attempt', () => typesOf(id).length > 0);
  await api.end('SIGKILL');
  await cluster.redis.restart();
  await startSender();
  await drained(id);
  expect(typesOf(id)).toEqual(['task.cancelled', ...THRICE]);
});

test('switching webhooks on sends the last day, and counts what is older as dropped', async () => {
  const [old, mixed] = [await changeThrice('Old'), await changeThrice('Mixed')];
  const longAgo = new Date(Date.now() - 25 * 3600 * 1000);
  const timestamp = longAgo.toISOString();
  const wholly = { outbox_due: longAgo, 'outbox.$[].timestamp': timestamp };
  await tasks().updateOne({ id: old.id }, { $set: wholly });
  await tasks().updateOne({ id: mixed.id }, { $set: { 'outbox.0.timestamp': timestamp } });

  await startSender();
  await Promise.all([drained(old.id), drained(mixed.id)]);
  expect([typesOf(old.id), typesOf(mixed.id)]).toEqual([[], THRICE.slice(1)]);
  await until('the count', async () => (await metrics()).includes('{result="dropped"} 4\n'));
});

test('a receiver that sends Retry-After is left alone for that long', async () => {
  replies.set('busy', (res) => res.writeHead(429, { 'retry-after': '7200' }).end());
  await startSender();
  const { id } = await changeThrice('busy');
  const { outbox_due } = await until('the failure', () =>
    tasks().findOne({ id, outbox_failures: 1 }),
  );
  expect(outbox_due!.getTime() - Date.now()).toBeGreaterThan(7_000_000);
});

test('after a 410 nothing is sent, and nothing is lost, until the API restarts', async () => {
  replies.set('gone', (res, attempt) => res.writeHead(attempt === 1 ? 410 : 200).end());
  const api = await startSender();
  const { id } = await changeThrice('gone');
  await api.waitForOutput(/410 Gone, so webhooks are off/);
  const later = await changeThrice('after it had gone');
  await api.end();
  expect([typesOf(id), typesOf(later.id)]).toEqual([['task.cancelled'], []]);

  await startSender();
  await Promise.all([drained(id), drained(later.id)]);
  expect(typesOf(id)).toEqual(['task.cancelled', ...THRICE]);
});

test.each([
  ['an hour fast', 3_600_000],
  ['a day slow', -90_000_000],
])("a webhook is sent at once when the summarizer's clock is %s", async (_, offset) => {
  const skew = `const Real = Date; globalThis.Date = class extends Real {
    constructor(...args) { super(...(args.length > 0 ? args : [Date.now()])); }
    static now() { return Real.now() + ${offset}; }
    static [Symbol.hasInstance](value) { return value instanceof Real; }
  };`;
  const env = { NODE_OPTIONS: `--import=data:text/javascript,${encodeURIComponent(skew)}` };
  await cluster.summarizers[0]!.end();
  const summarizer = await cluster.startSummarizer(env);
  await startSender();
  const { id, updated_at } = await cluster.runTask(shellTask(finish()));
  await until('the webhook', () => typesOf(id).includes('task.done'));
  expect(Math.abs(Date.parse(updated_at) - Date.now())).toBeLessThan(600_000);
  await summarizer.end();
});

import { once } from 'node:events';
import { createServer, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';
import { afterEach, expect, test } from '@jest/globals';
import { ApiError, createClient } from '../client.ts';

const server = createServer();

async function clientOf(...replies: RequestListener[]) {
  server.on('request', (req, res) =>
    replies.shift()?.(req, res.setHeader('content-type', 'text/event-stream')),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return createClient({ url: `http://127.0.0.1:${(server.address() as AddressInfo).port}` });
}

afterEach(async () => {
  server.removeAllListeners('request').closeAllConnections();
  await once(server.close(), 'close');
});

const frame = (id: string) => `event: text\nid: ${id}\ndata: {}\n\n`;

test('a stream resumes after its last event, waits out a 5xx, and ends at a refusal', async () => {
  const seen: unknown[] = [];
  const client = await clientOf(
    (_, res) => res.end(`${frame('a')}${frame('b')}event: text\nid: half`),
    (_, res) => res.writeHead(502).end(),
    (req, res) => res.end(frame(`after ${String(req.headers['last-event-id'])}`)),
    (_, res) => res.writeHead(404).end(),
  );
  const follow = async () => {
    const events = client.taskEvents('1', { onConnection: (open) => seen.push(open) });
    for await (const event of events) seen.push('id' in event && event.id);
  };
  await expect(follow()).rejects.toBeInstanceOf(ApiError);
  expect(seen.filter((each) => typeof each === 'string')).toEqual(['a', 'b', 'after b']);
  expect(seen.filter((each) => typeof each === 'boolean')).toEqual([
    true,
    false,
    false,
    true,
    false,
  ]);
}, 20_000);

test.each(['abort', 'break'])('%s ends a stream quietly, and hangs up', async (how) => {
  let closed: Promise<unknown> | undefined;
  const client = await clientOf((_, res) => {
    closed = once(res, 'close');
    res.write(frame('a') + frame('b'));
  });
  const stop = new AbortController();
  const seen: unknown[] = [];
  const options = { signal: stop.signal, onConnection: (open: boolean) => seen.push(open) };
  for await (const { event } of client.changes(options)) {
    seen.push(event);
    if (how === 'break') break;
    stop.abort();
  }
  await closed;
  expect(seen).toEqual([true, 'text']);
});

test("a stream outlasts a proxy's 408 and 429, and fails on the proxy's own page", async () => {
  const client = await clientOf(
    (_, res) => res.writeHead(408).end(),
    (_, res) => res.writeHead(429).end(),
    (_, res) => res.end(frame('a')),
    (_, res) => res.setHeader('content-type', 'text/html').end('<h1>Sign in</h1>'),
  );
  const events = client.changes();
  expect((await events.next()).value).toMatchObject({ id: 'a' });
  await expect(events.next()).rejects.toMatchObject({ problem: { code: 'unexpected_reply' } });
}, 20_000);

test("a proxy's page is no success for a plain request either", async () => {
  const client = await clientOf((_, res) => res.setHeader('content-type', 'text/html').end('Hi'));
  await expect(client.deleteTask('1')).rejects.toMatchObject({
    problem: { code: 'unexpected_reply' },
  });
});

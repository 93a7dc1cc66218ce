import { mkdtemp, writeFile } from 'node:fs/promises';
import { get, type IncomingMessage } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { type ChangeEvent, createClient } from '@debrief/shared/client';
import { expect, test } from '@jest/globals';
import which from 'which';
import { TOKEN } from '../support/cluster.ts';
import { activityIn, collectEvents, textIn } from '../support/http.ts';
import { describeIf } from '../support/needs.ts';
import { cleanEnv, freePort, launch } from '../support/processes.ts';
import { startRedis } from '../support/servers.ts';
import {
  ask,
  byRun,
  claudeRecord,
  finalMessage,
  finish,
  printRecords,
  shellTask,
  waitForFile,
} from '../support/shell-agent.ts';
import { useCluster } from '../support/use-cluster.ts';
import { until } from '../support/wait.ts';

const cluster = useCluster();

let gates = 0;
function createGate() {
  gates += 1;
  const path = join(cluster.dir, `gate-${gates}`);
  return { wait: waitForFile(path), open: () => writeFile(path, '') };
}

/** The agent goes on only once its first line has been heard, so this hangs unless events are live. */
async function expectLive(client = cluster.client) {
  const gate = createGate();
  const { id } = await cluster.client.createTask(shellTask(`echo one; ${gate.wait}; ${finish()}`));
  const events = await collectEvents(client, id, {
    onEvent: (event) => event.event === 'text' && event.data.text === 'one\n' && gate.open(),
  });
  expect(textIn(events)).toBe(`one\n${finalMessage()}\n`);
  expect(events.at(-1)).toEqual({ event: 'task', data: await client.getTask(id) });
  return { id, events };
}

test('events come as they happen, and a replay gives the same ones', async () => {
  const { id, events } = await expectLive();
  const replay = await collectEvents(cluster.client, id);
  expect(replay).toEqual([...activityIn(events), events.at(-1)]);
});

test("an agent's records become text, tool calls and tool results", async () => {
  const call = { type: 'tool_use', id: 'call-1', name: 'Bash', input: { command: 'ls' } };
  const result = { type: 'tool_result', tool_use_id: 'call-1', content: 'a\n\nb' };
  const script = printRecords(
    { type: 'assistant', message: { role: 'assistant', content: [call] } },
    { type: 'user', message: { role: 'user', content: [result] } },
    claudeRecord.text(finalMessage()),
    claudeRecord.result(),
  );
  const { id } = await cluster.runTask(shellTask(script, 'shell-claude'));
  expect(activityIn(await collectEvents(cluster.client, id))).toMatchObject([
    { event: 'tool_call', data: { run: 1, id: 'call-1', name: 'Bash', input: { command: 'ls' } } },
    { event: 'tool_result', data: { run: 1, id: 'call-1', output: 'a\n\nb', failed: false } },
    { event: 'text', data: { run: 1, text: finalMessage(), main: true } },
  ]);
});

test('Last-Event-ID resumes from every event, on another API, with no gap or repeat', async () => {
  // Each piece is stored before the next is written, so lines and a character span chunks.
  const pieces = [
    `printf 'a\\nb\\nsplit \\xf0\\x9f'`,
    `printf 'err' >&2`,
    `printf '\\x99'`,
    `printf '\\x82 line\\nc\\nopen'`,
    `printf 'or\\nlast error' >&2`,
  ].map((command) => ({ command, gate: createGate() }));
  const first = pieces.map(({ command, gate }) => `${command}; ${gate.wait}`).join('; ');
  const script = byRun(`${first}; ${ask('Go on?')}`, finish());
  const { id } = await cluster.client.createTask(shellTask(script));
  const live = collectEvents(cluster.client, id, { last: (task) => task.status === 'done' });
  const chunks = cluster.db.collection<{ _id: string }>('chunks');
  for (const [index, { gate }] of pieces.entries()) {
    await until(
      'a chunk',
      async () => (await chunks.countDocuments({ _id: { $regex: id } })) > index,
    );
    await gate.open();
  }
  await cluster.waitForTask(id);
  await cluster.client.answer(id, { answer: 'Yes' });

  const all = activityIn(await live);
  expect(textIn(all)).toBe(`a\nb\nsplit 🙂 line\nc\nopen\n${finalMessage()}\n`);
  expect(all.filter(({ event }) => event === 'stderr').map(({ data }) => data)).toEqual([
    { run: 1, text: 'error\n' },
    { run: 1, text: 'last error\n' },
  ]);
  const other = await cluster.startApi();
  for (const [index, { id: lastEventId }] of all.entries()) {
    const rest = await collectEvents(other.client, id, { lastEventId });
    expect(activityIn(rest)).toEqual(all.slice(index + 1));
  }
  await other.end();
});

test('a follower loses nothing when its API is killed and comes back', async () => {
  const api = await cluster.startApi();
  const gate = createGate();
  const { id } = await cluster.client.createTask(shellTask(`seq 3; ${gate.wait}; seq 4 6`));
  const events = await collectEvents(api.client, id, {
    async onEvent(event) {
      if (event.event !== 'text' || event.data.text !== '3\n') return;
      await api.end('SIGKILL');
      await gate.open();
      await cluster.startApi({ DEBRIEF_PORT: api.port });
    },
  });
  expect(textIn(events)).toBe('1\n2\n3\n4\n5\n6\n');
});

test('100 followers that join at different times each get every event', async () => {
  const gate = createGate();
  const script = `for n in $(seq 40); do echo $n; sleep 0.03; done; ${gate.wait}; seq 41 60`;
  const { id } = await cluster.client.createTask(shellTask(script));
  const followers: ReturnType<typeof collectEvents>[] = [];
  for (let n = 0; n < 100; n += 1) {
    await new Promise((onEvent) => followers.push(collectEvents(cluster.client, id, { onEvent })));
  }
  await gate.open();
  const expected = Array.from({ length: 60 }, (_, n) => `${n + 1}\n`).join('');
  expect((await Promise.all(followers)).map(textIn)).toEqual(Array(100).fill(expected));
});

test('a stalled reader holds up nobody, and gets everything when it reads again', async () => {
  const script = `yes "$(printf '%01000d' 0)" | head -n 30000; ${finish()}`;
  const { id } = await cluster.client.createTask(shellTask(script));
  const headers = { authorization: `Bearer ${TOKEN}` };
  const stalled = await new Promise<IncomingMessage>((resolve) => {
    get(`${cluster.url}/api/tasks/${id}/events`, { headers }, resolve);
  });
  expect(activityIn(await collectEvents(cluster.client, id))).toHaveLength(30_003);

  let read = '';
  for await (const data of stalled.setEncoding('utf8')) {
    read += data;
    if (read.slice(-data.length - 20).includes('"status":"done"')) break;
  }
  expect(read.match(/^event: text$/gm)).toHaveLength(30_003);
});

test("deleting a task ends its stream, and stopping an API ends all of that one's", async () => {
  const api = await cluster.startApi();
  const headers = { authorization: `Bearer ${TOKEN}` };
  const { id } = await cluster.runTask(shellTask(finish()));
  const [own, all] = await Promise.all(
    [`tasks/${id}/events`, 'events'].map((path) => fetch(`${api.url}/api/${path}`, { headers })),
  );
  await cluster.client.deleteTask(id);
  await expect(text(own!.body!)).resolves.toContain(': connected');
  expect(await api.end()).toBe(0);
  await expect(text(all!.body!)).resolves.toContain(': connected');
});

async function expectChanges(client = cluster.client) {
  const seen: ChangeEvent[] = [];
  const stop = new AbortController();
  await new Promise((onConnection) => {
    void (async () => {
      for await (const event of client.changes({ signal: stop.signal, onConnection })) {
        seen.push(event);
      }
    })();
  });
  const { id, rev } = await cluster.runTask(shellTask(finish()));
  const revisions = () =>
    seen.flatMap(({ event, data }) => (event === 'task' && data.id === id ? [data.rev] : []));
  await until('the last change', () => revisions().includes(rev));
  await cluster.client.deleteTask(id);
  await until('the deletion', () => seen.some((e) => e.event === 'deleted' && e.data.id === id));
  stop.abort();
  expect(revisions()).toEqual([...new Set(revisions())].toSorted((a, b) => a - b));
  expect(JSON.stringify(seen)).not.toContain('"instructions"');
}

test('/api/events tells of changes and deletions, in order', () => expectChanges());

test('an API that hears no wake-ups still serves events, changes and ?wait', async () => {
  const silent = await startRedis(await mkdtemp(join(cluster.dir, 'redis-')));
  const api = await cluster.startApi({ REDIS_URL: silent.url });
  try {
    await expectLive(api.client);
    await expectChanges(api.client);
    const { id } = await cluster.client.createTask(shellTask(`sleep 0.3; ${finish()}`));
    const signal = AbortSignal.timeout(50_000);
    expect((await api.client.getTask(id, { wait: 55, signal })).status).toBe('done');
  } finally {
    await api.end();
    await silent.kill();
  }
});

const nginx = which.sync('nginx', { nothrow: true, path: `${process.env.PATH}:/usr/sbin` });

describeIf(nginx, 'Install nginx.')('behind a default nginx', () => {
  test('events arrive as they happen', async () => {
    const [dir, port] = [await mkdtemp(join(cluster.dir, 'nginx-')), await freePort()];
    const folders = ['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'];
    await writeFile(
      join(dir, 'nginx.conf'),
      `daemon off; master_process off; pid ${dir}/pid; events {}
      http {
        access_log off; gzip on;
        ${folders.map((name) => `${name}_temp_path ${dir}/${name};`).join(' ')}
        server { listen 127.0.0.1:${port}; location / { proxy_pass ${cluster.url}; } }
      }`,
    );
    const argv = [nginx ?? 'nginx', '-e', 'stderr', '-c', join(dir, 'nginx.conf')];
    const proxy = launch(argv, cleanEnv(dir));
    try {
      const url = `http://127.0.0.1:${port}`;
      await until('nginx', async () => (await fetch(`${url}/healthz`)).ok);
      await expectLive(createClient({ url, token: TOKEN }));
      await expectChanges(createClient({ url, token: TOKEN }));
    } finally {
      await proxy.end('SIGKILL');
    }
  });
});

import { once } from 'node:events';
import { rm } from 'node:fs/promises';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { afterAll, expect, test } from '@jest/globals';
import { scratchFolder } from '../support/cli.ts';
import { startNtfy } from '../support/ntfy.ts';
import { ask, shellTask } from '../support/shell-agent.ts';
import { useCluster } from '../support/use-cluster.ts';
import { until } from '../support/wait.ts';

const folder = await scratchFolder();
const ntfy = await startNtfy(folder);
const slack: { text: string }[] = [];
let refusals = 1;
// Slack's side, by its documented rules. `/dead` takes the request and never replies.
async function receive(req: IncomingMessage, res: ServerResponse) {
  const body = (await json(req)) as { text: string };
  if (req.url === '/dead') return;
  refusals -= 1;
  if (refusals >= 0) return void res.writeHead(429, { 'retry-after': '1' }).end();
  slack.push(body);
  res.end('ok');
}
const server = createServer((req, res) => void receive(req, res)).listen(0, '127.0.0.1');
await once(server, 'listening');
const hooks = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;

const cluster = useCluster({
  env: { DEBRIEF_NOTIFY_URL: `slack+${hooks}/dead, ntfy+${ntfy.url}/team,slack+${hooks}/live` },
});
afterAll(async () => {
  server.close().closeAllConnections();
  await ntfy.stop();
  await rm(folder, { recursive: true });
});

const received = (count: number) =>
  until(`${count} messages`, async () => {
    const messages = await ntfy.read('team');
    return messages.length >= count && slack.length >= count && messages;
  });

test("a question is sent once with its link, past a dead receiver, and the agent's text stays text", async () => {
  await cluster.startApi({ DEBRIEF_URL: cluster.url });
  const question = '<!channel> 使用 <https://evil.invalid|this> & go?';
  const task = await cluster.runTask({
    ...shellTask(ask(question)),
    name: 'Café\r\nX-Priority: 5 <@U123>',
  });

  const text = `Waiting on you: Café X-Priority: 5 <@U123>\n${question}\n${task.url}`;
  expect(await received(1)).toMatchObject([{ message: text, click: task.url }]);
  expect(slack[0]!.text).toContain(
    '&lt;!channel&gt; 使用 &lt;https://evil.invalid|this&gt; &amp; go?',
  );
  expect(slack[0]!.text).toContain(task.url);
  expect(slack[0]!.text).not.toMatch(/[<>]/);
});

test('fifty tasks that block at once send one digest, which names ten', async () => {
  const { client } = cluster;
  const parent = await client.createTask({ instructions: 'No runner has this agent.' });
  const child = { instructions: '語'.repeat(300), depends_on: [parent.id] };
  await Promise.all(Array.from({ length: 50 }, () => client.createTask(child)));
  await client.cancel(parent.id);

  const [, digest, ...more] = await received(2);
  expect(more).toEqual([]);
  expect(slack).toHaveLength(2);
  expect(digest).not.toHaveProperty('attachment');
  for (const text of [digest!.message, slack[1]!.text]) {
    expect(text).toContain('50 tasks');
    expect(text.match(/\/tasks\/[0-9a-f]{16}/g)).toHaveLength(10);
    expect(text).toContain('And 40 more');
  }
  // All are owed to the dead receiver still, and to neither of the others.
  const toldTwice = { 'notice.told': { $size: 2 } };
  await until(
    'the marks',
    async () => (await cluster.db.collection('tasks').countDocuments(toldTwice)) === 51,
  );
});

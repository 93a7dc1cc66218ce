import { once } from 'node:events';
import { writeFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { expect, test } from '@jest/globals';
import { cliOf } from '../support/cli.ts';
import { useCluster } from '../support/use-cluster.ts';

const cluster = useCluster({ runners: 0, summarizers: 0 });
const { debrief } = cliOf(cluster);
const tagged = async (tag: string) => (await cluster.client.listTasks({ tag })).data.toReversed();
const save = (name: string, content: string | Buffer) =>
  writeFile(join(cluster.dir, name), content);

test('a batch saved by PowerShell makes a chain, from a file or from stdin', async () => {
  const yaml =
    '\ufeff# Tonight\r\n- key: a\r\n  instructions: Café\r\n\r\n- instructions: Then\r\n  start_from: a\r\n';
  const input = Buffer.from(yaml, 'utf16le');
  await save('chain.yaml', input);
  for (const file of ['chain.yaml', '-']) {
    const { stdout } = await debrief(['run', '-f', file, '--tag', file], { input });
    const [first, second] = stdout.trim().split('\n');
    expect(await tagged(file)).toMatchObject([
      { id: first, name: 'Café' },
      { id: second, start_from: first, state: 'pending' },
    ]);
  }
});

test.each([
  [
    [{ instructions: 'b', priority: 'urgent' }, { instruction: 'c' }],
    [
      'entry 2 (line 2): priority:',
      'entry 3 (line 3): instructions: is required',
      'entry 3 (line 3): instruction: is not a known field',
    ],
  ],
  [
    [
      { instructions: 'b', agent: { type: 'codex', max_turns: 3 }, depends_on: ['c', 'typo'] },
      { instructions: 'c', key: 'c', agent: { type: 'nobody' }, start_from: '0123456789abcdef' },
      { instructions: 'd', key: 'c' },
    ],
    [
      'entry 2 (line 2): agent.max_turns:',
      'entry 2 (line 2): depends_on: "c" must come earlier',
      'entry 2 (line 2): depends_on: "typo"',
      'entry 3 (line 3): agent.type:',
      'entry 3 (line 3): start_from: No task',
      'entry 4 (line 4): key:',
    ],
  ],
])('each fault names its entry and field, and nothing is sent (%#)', async (entries, faults) => {
  await save(
    'bad.jsonl',
    [{ instructions: 'Fine' }, ...entries].map((entry) => JSON.stringify(entry)).join('\n'),
  );
  const { exitCode, stderr } = await debrief(['run', '-f', 'bad.jsonl', '--tag', 'bad']);
  for (const fault of faults) expect(stderr).toContain(`bad.jsonl, ${fault}`);
  expect([exitCode, await tagged('bad')]).toEqual([1, []]);
});

test('a batch cut off half-way can be sent again, and only a finished one starts afresh', async () => {
  let posts = 0;
  // Passes everything on, but loses the reply to the second task.
  const proxy = createServer((request, response) => {
    void text(request).then(async (body) => {
      const key = request.headers['idempotency-key'];
      const reply = await cluster.request(request.url!, {
        method: request.method,
        ...(body && { body, headers: { 'idempotency-key': String(key) } }),
      });
      if (body && ++posts === 2) response.destroy();
      else response.writeHead(reply.status).end(await reply.text());
    });
  }).listen(0, '127.0.0.1');
  await once(proxy, 'listening');
  const env = { DEBRIEF_URL: `http://127.0.0.1:${(proxy.address() as AddressInfo).port}` };
  const send = () => debrief(['run', '-f', 'cut.yaml', '--tag', 'cut'], { env });
  const twins = '- { key: a, instructions: Same }\n- { instructions: Same }\n';

  try {
    await save('cut.yaml', `${twins}- { instructions: Last, depends_on: [a] }`);
    expect(await send()).toMatchObject({
      exitCode: 1,
      stderr: expect.stringContaining('1 of 3 tasks were sent'),
    });
    await save('cut.yaml', `${twins}- { instructions: Mended, depends_on: [a] }`);
    const ids = (await send()).stdout.trim().split('\n');
    expect(await tagged('cut')).toMatchObject([
      { id: ids[0] },
      { id: ids[1] },
      { name: 'Mended', depends_on: [ids[0]] },
    ]);
    await send();
    expect(await tagged('cut')).toHaveLength(6);
  } finally {
    proxy.close();
  }
});

test('with an idempotency key, even a finished batch is sent only once', async () => {
  await save('keyed.json', '[{"instructions": "a"}, {"instructions": "b"}]');
  const args = ['run', '-f', 'keyed.json', '--tag', 'keyed', '--idempotency-key', 'job-7'];
  expect((await debrief(args)).stdout).toBe((await debrief(args)).stdout);
  expect(await tagged('keyed')).toHaveLength(2);
});

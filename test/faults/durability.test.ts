import type { Socket } from 'node:net';
import { appendChunk, connectStore, readChunks } from '@debrief/shared/store';
import { expect, jest, test } from '@jest/globals';
import { startProxy } from '../support/proxy.ts';
import { useCluster } from '../support/use-cluster.ts';
import { until } from '../support/wait.ts';

const cluster = useCluster({ runners: 0, summarizers: 0 });

test('a write that was acknowledged survives a SIGKILL of mongod', async () => {
  const store = await connectStore(cluster.mongod.url, 60_000);
  let acknowledged = 0;
  let writing = true;
  const writers = Array.from({ length: 16 }, async (_, writer) => {
    for (let number = 0; writing; number += 1) {
      await appendChunk(store, `task-${writer}`, 1, {
        number,
        stream: 'stdout',
        data: Buffer.from('x'),
        replay_from: 0,
      });
      acknowledged += 1;
    }
  });

  for (let kills = 0; kills < 6; kills += 1) {
    const before = acknowledged;
    await until('writes to flow', () => acknowledged > before + 200);
    await cluster.mongod.restart();
  }
  writing = false;
  await Promise.all(writers);
  const stored = await store.chunks.countDocuments();
  await store.close();
  expect(stored).toBe(acknowledged);
});

test.each([
  ['cut', (socket: Socket) => socket.resetAndDestroy()],
  ['frozen', (socket: Socket) => socket.pause()],
])('a write whose connection is %s while it is being sent is repeated', async (task, fault) => {
  const proxy = await startProxy(cluster.mongod.port);
  const store = await connectStore(`mongodb://127.0.0.1:${proxy.port}/sending`, 60_000);
  // More than the kernel's buffers take.
  const data = Buffer.alloc(15_000_000, 'x');
  const met = jest.fn(fault);
  proxy.after(100_000, met);

  await appendChunk(store, task, 1, { number: 0, stream: 'stdout', data, replay_from: 0 });
  const stored = await readChunks(store, task, { number: 1 }, 0);
  await store.close();
  await proxy.close();
  expect(met).toHaveBeenCalledTimes(1);
  expect(stored.map((chunk) => data.equals(chunk.data))).toEqual([true]);
});

import { connectStore } from '@debrief/shared/store/connect';
import { appendChunk } from '@debrief/shared/store/output';
import { expect, test } from '@jest/globals';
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

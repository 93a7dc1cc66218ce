import { EventEmitter, once } from 'node:events';
import { expect, test } from '@jest/globals';
import { inBatches } from './batches.ts';

test('ids that come together share a batch, which does not wait for a long one to end', async () => {
  const events = new EventEmitter();
  const batches = inBatches(
    async (ids) => {
      events.emit('batch', ids);
      if (ids.includes('huge')) await once(events, 'finish');
    },
    () => {},
  );
  batches.add('huge');
  await once(events, 'batch');
  batches.add('a');
  batches.add('b');
  expect(await once(events, 'batch')).toEqual([['a', 'b']]);
  events.emit('finish');
  await batches.stop();
});

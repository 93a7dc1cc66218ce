import { expect, test } from '@jest/globals';
import { cached, throttled } from './cache.ts';

function countingRead(failing?: number) {
  let reads = 0;
  return async () => {
    reads += 1;
    if (reads === failing) throw new Error('away');
    return reads;
  };
}

test('a cached value is shared until it is refreshed or cleared', async () => {
  const value = cached(60_000, countingRead());
  expect([await value.get(), await value.get(), await value.refresh()]).toEqual([1, 1, 2]);
  value.clear();
  expect(await value.get()).toBe(3);
});

test('a failure is not cached', async () => {
  const value = cached(60_000, countingRead(1));
  await expect(value.get()).rejects.toThrow('away');
  expect(await value.get()).toBe(2);
});

test('throttled callers share a read, but never one that began before their call', async () => {
  const read = throttled(countingRead(3));
  expect(await Promise.all([read(), read(), read()])).toEqual([1, 1, 1]);
  expect(await Promise.all([read(), read()])).toEqual([2, 2]);
  await expect(read()).rejects.toThrow('away');
  expect(await read()).toBe(4);
});

import { expect, test } from '@jest/globals';
import { retryDelayMs } from './contract.ts';

test('a failed delivery is retried after 2 s, doubling up to an hour', () => {
  const seconds = [1, 2, 3, 11, 12, 2000].map((failures) => retryDelayMs(failures) / 1000);
  expect(seconds).toEqual([2, 4, 8, 2048, 3600, 3600]);
});

import { PassThrough } from 'node:stream';
import { expect, jest, test } from '@jest/globals';
import { noteUnread } from './stalled.ts';

const megabytes = (count: number) => Buffer.allocUnsafe(count * 1024 * 1024);

test('the clients that stalled first are cut off, and shared frames count once', () => {
  jest.useFakeTimers();
  const shared = megabytes(15);
  const clients = [megabytes(15), shared, shared, shared, megabytes(15)].map((frames) => {
    const client = new PassThrough();
    noteUnread(client, frames);
    return client;
  });
  const slow = new PassThrough();
  noteUnread(slow, megabytes(40))();
  jest.runAllTimers();
  jest.useRealTimers();
  expect(clients.map(({ destroyed }) => destroyed)).toEqual([true, false, false, false, false]);
  expect(slow.destroyed).toBe(false);
});

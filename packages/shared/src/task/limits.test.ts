import { expect, test } from '@jest/globals';
import { formatBytes } from './limits.ts';

test.each([
  [12, '12 bytes'],
  [1500, '1.5 KB'],
  [123_456, '120.6 KB'],
  [25 * 1024 * 1024, '25 MB'],
  [5_000_000_000, '4.7 GB'],
])('%d bytes read as %s', (bytes, text) => {
  expect(formatBytes(bytes)).toBe(text);
});

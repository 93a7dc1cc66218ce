import type { Chunk } from '@debrief/shared/store';
import { expect, test } from '@jest/globals';
import type { Halt } from '../run/halt.ts';
import { OutputWriter } from './writer.ts';

const KB = 1024;

test('a slow store holds the writer back, and loses nothing', async () => {
  const chunks: Chunk[] = [];
  let open = () => {};
  const gate = new Promise<void>((resolve) => {
    open = resolve;
  });
  const writer = new OutputWriter(
    async (chunk) => {
      await gate;
      return chunks.push(chunk) > 0;
    },
    () => {},
  );

  let writes = 1;
  while (!writer.write('stdout', Buffer.alloc(64 * KB, writes))) writes += 1;
  expect(writes * 64 * KB).toBeLessThan(3 * KB * KB);

  open();
  expect(await writer.close()).toEqual({ chunks: chunks.length });
  const expected = Buffer.concat(
    Array.from({ length: writes }, (_, i) => Buffer.alloc(64 * KB, i + 1)),
  );
  expect(Buffer.concat(chunks.map(({ data }) => data)).equals(expected)).toBe(true);
});

test('each chunk says where the line that it continues began', async () => {
  const chunks: Chunk[] = [];
  const writer = new OutputWriter(
    async (chunk) => chunks.push(chunk) > 0,
    () => {},
  );
  const chunkEndingIn = (end: string) => 'x'.repeat(256 * KB - end.length) + end;
  void writer.write(
    'stdout',
    Buffer.from(['\n', '', '', '\ny', '\n', ''].map(chunkEndingIn).join('')),
  );
  await writer.close();
  expect(chunks.map((chunk) => chunk.replay_from)).toEqual([0, 1, 1, 1, 3, 5]);
});

test('a run whose output has been sealed is halted', async () => {
  const halts: Halt[] = [];
  const writer = new OutputWriter(
    async () => false,
    (halt) => halts.push(halt),
  );
  void writer.write('stdout', Buffer.from('late\n'));
  expect(await writer.close()).toEqual({ chunks: 0, fault: halts[0] });
  expect(halts).toHaveLength(1);
});

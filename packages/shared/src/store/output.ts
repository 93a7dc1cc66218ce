// A run's stdout and stderr are stored as one numbered sequence of chunks. When its runner is lost,
// the API seals the sequence: it stores an empty chunk under the number that the runner needs next.
import { mongo } from 'mongoose';
import type { RunRecord } from '../task/record.ts';
import type { Store } from './connect.ts';
import { isDuplicateKey, keyOf, type OutputStream, under } from './models.ts';

export type { OutputStream };

export interface Chunk {
  /** From 0. */
  number: number;
  stream: OutputStream;
  data: Uint8Array;
  /** Where a reader must start in order to see whole lines: 3, if a line from chunk 3 is still open. */
  replay_from: number;
}

/** Once the run has ended, `chunks` is its length, and any chunk beyond that is ignored. */
type RunRef = Pick<RunRecord, 'number' | 'chunks'>;

/** Small, since every slow reader holds a page in memory. */
const PAGE = 16;

/** False if the output was sealed first: the run has been given up for lost. */
export function appendChunk(
  store: Store,
  task: string,
  run: number,
  { number, data, ...rest }: Chunk,
): Promise<boolean> {
  return insertOnce(store, {
    _id: keyOf(task, run, number),
    data: new mongo.Binary(data),
    ...rest,
  });
}

/** Stops a lost runner from adding output. Returns the number of chunks before the seal. */
export async function sealOutput(store: Store, task: string, run: number): Promise<number> {
  for (;;) {
    const { count, sealed } = await measureOutput(store, task, run);
    if (sealed || (await insertOnce(store, { _id: keyOf(task, run, count) }))) return count;
  }
}

/** How many chunks are stored so far. */
export async function measureOutput(
  store: Store,
  task: string,
  run: number,
): Promise<{ count: number; sealed: boolean }> {
  const last = await store.persist(() =>
    store.chunks.findOne(
      { _id: under(task, run) },
      { sort: { _id: -1 }, projection: { stream: 1 } },
    ),
  );
  if (!last) return { count: 0, sealed: false };
  const sealed = !last.stream;
  return { count: numberOf(last._id) + (sealed ? 0 : 1), sealed };
}

/** The next few chunks from number `from`; none when there are no more yet. */
export async function readChunks(
  store: Store,
  task: string,
  run: RunRef,
  from: number,
): Promise<Chunk[]> {
  const end = Math.min(from + PAGE, run.chunks ?? Number.POSITIVE_INFINITY);
  if (end <= from) return [];
  const range = { $gte: keyOf(task, run.number, from), $lt: keyOf(task, run.number, end) };
  const found = await store.persist(() =>
    store.chunks.find({ _id: range }).sort({ _id: 1 }).toArray(),
  );
  return found.flatMap(({ _id, stream, data, replay_from = 0 }) =>
    stream && data ? [{ number: numberOf(_id), stream, data: data.value(), replay_from }] : [],
  );
}

/** The bytes of one stream, as far as they are stored. */
export async function* readOutput(
  store: Store,
  task: string,
  run: RunRef,
  stream: OutputStream,
  firstChunk = 0,
): AsyncGenerator<Uint8Array> {
  for (let from = firstChunk; ; from += PAGE) {
    const chunks = await readChunks(store, task, run, from);
    for (const chunk of chunks) if (chunk.stream === stream) yield chunk.data;
    if (chunks.length < PAGE) return;
  }
}

/**
 * False if a chunk and a seal wanted the same number, and the other won. A duplicate of the same
 * kind is an earlier attempt whose reply was lost, and counts as success.
 */
function insertOnce(
  store: Store,
  document: Parameters<Store['chunks']['insertOne']>[0],
): Promise<boolean> {
  return store.persist(async () => {
    try {
      await store.chunks.insertOne(document);
      return true;
    } catch (error) {
      if (!isDuplicateKey(error)) throw error;
      const stored = await store.chunks.findOne(
        { _id: document._id },
        { projection: { stream: 1 } },
      );
      return stored?.stream === document.stream;
    }
  });
}

function numberOf(key: string): number {
  return Number(key.slice(key.lastIndexOf('/') + 1));
}

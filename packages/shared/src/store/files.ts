// The files of checkpoints. Unlike GridFS, a part can be written again after a lost reply, and the
// parts of an unfinished upload can be found from their task.
import { randomUUID } from 'node:crypto';
import { mongo } from 'mongoose';
import type { StoredFile } from '../task/record.ts';
import type { Store } from './connect.ts';
import { isDuplicateKey, keyOf, under } from './models.ts';

/** What `uploadFile` should be fed at a time. */
export const PART_BYTES = 1024 * 1024;

export async function uploadFile(
  store: Store,
  task: string,
  run: number,
  source: AsyncIterable<Uint8Array>,
): Promise<StoredFile> {
  const file: StoredFile = { id: keyOf(task, run, randomUUID()), bytes: 0, parts: 0 };
  for await (const data of source) {
    const part = { _id: keyOf(file.id, file.parts), data: new mongo.Binary(data) };
    await store
      .persist(() => store.file_parts.insertOne(part))
      .catch((error: unknown) => {
        if (!isDuplicateKey(error)) throw error;
      });
    file.parts += 1;
    file.bytes += data.length;
  }
  return file;
}

export async function* downloadFile(store: Store, file: StoredFile): AsyncGenerator<Uint8Array> {
  for (let number = 0; number < file.parts; number += 1) yield await readPart(store, file, number);
}

/** Of a file whose every part but the last holds `PART_BYTES`. */
export async function* downloadRange(
  store: Store,
  file: StoredFile,
  offset: number,
  bytes: number,
): AsyncGenerator<Uint8Array> {
  const end = offset + bytes;
  for (let number = Math.floor(offset / PART_BYTES); number * PART_BYTES < end; number += 1) {
    const start = number * PART_BYTES;
    yield (await readPart(store, file, number)).subarray(Math.max(0, offset - start), end - start);
  }
}

async function readPart(store: Store, file: StoredFile, number: number): Promise<Uint8Array> {
  const part = await store.persist(() => store.file_parts.findOne({ _id: keyOf(file.id, number) }));
  if (!part) throw new Error('The file was replaced while it was being read.');
  return part.data.value();
}

export async function deleteFile(store: Store, file: StoredFile): Promise<void> {
  await store.persist(() => store.file_parts.deleteMany({ _id: under(file.id) }));
}

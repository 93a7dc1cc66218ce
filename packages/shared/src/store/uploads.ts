// Files that people upload to attach. Each is kept for a day, and then for as long as it is used.
import { createHash, randomBytes } from 'node:crypto';
import { attachmentIdsOf, withDistinctNames } from '../task/attachments.ts';
import type { StoredFile, TaskRecord } from '../task/record.ts';
import type { Store } from './connect.ts';
import { PART_BYTES, uploadFile } from './files.ts';
import { under } from './models.ts';

const KEPT_MS = 24 * 3600 * 1000;
const PAGE = 200;
/** Without a `file`, an upload is still arriving, or is being deleted. */
const WHOLE = { file: { $exists: true } };

export interface AttachedFile {
  id: string;
  name: string;
  file: StoredFile;
}

/** The same file from the same token keeps its id, so a repeated `run --attach` sends the same body. */
export async function saveUpload(
  store: Store,
  { name, by }: { name: string; by: string },
  bytes: Buffer,
): Promise<string> {
  const digest = createHash('sha256').update(`${by}\0${name}\0`).update(bytes).digest('hex');
  const kept_until = aDayFromNow(store);
  const earlier = await store.persist(() =>
    store.uploads.findOneAndUpdate({ digest, ...WHOLE }, { $set: { kept_until } }),
  );
  if (earlier) return earlier._id;

  const _id = randomBytes(16).toString('hex');
  // Recorded before its parts, so that they expire too if the API dies half-way.
  await store.persist(() =>
    store.uploads.updateOne({ _id }, { $set: { name, by, digest, kept_until } }, { upsert: true }),
  );
  const file = await uploadFile(store, _id, 0, inParts(bytes));
  await store.persist(() => store.uploads.updateOne({ _id }, { $set: { file } }));
  return _id;
}

/** Keeps these for another day, so that none expires while its task is being stored. Gives each one's uploader. */
export async function renewUploads(store: Store, ids: string[]): Promise<Map<string, string>> {
  const wanted = { _id: { $in: ids }, ...WHOLE };
  const found = await store.persist(async () => {
    await store.uploads.updateMany(wanted, { $set: { kept_until: aDayFromNow(store) } });
    return store.uploads.find(wanted).toArray();
  });
  return new Map(found.map(({ _id, by }) => [_id, by]));
}

/** In the order in which they were attached, under the names that the agent sees. */
export async function listAttachedFiles(store: Store, task: TaskRecord): Promise<AttachedFile[]> {
  const ids = attachmentIdsOf(task);
  if (ids.length === 0) return [];
  const found = await store.persist(() => store.uploads.find({ _id: { $in: ids } }).toArray());
  const files = ids.flatMap((id) => {
    const upload = found.find(({ _id }) => _id === id);
    return upload?.file ? [{ id, name: upload.name, file: upload.file }] : [];
  });
  return withDistinctNames(files);
}

/** Handles one page of the uploads that are past `kept_until`. The next sweep takes the rest. */
export async function expireUploads(store: Store): Promise<void> {
  const due = store.uploads.find({ kept_until: { $lte: store.now() } }, { limit: PAGE });
  for (const { _id, kept_until } of await due.toArray()) {
    if (await isUsed(store, _id)) {
      await store.uploads.updateOne({ _id }, { $set: { kept_until: aDayFromNow(store) } });
      continue;
    }
    // A request that has attached it meanwhile has moved `kept_until`.
    const claim = await store.uploads.updateOne({ _id, kept_until }, { $unset: { file: true } });
    if (claim.matchedCount === 0) continue;
    await store.file_parts.deleteMany({ _id: under(_id) });
    await store.uploads.deleteOne({ _id });
  }
}

async function isUsed({ tasks, projects }: Store, id: string): Promise<boolean> {
  const inTask = { $or: [{ attachments: id }, { 'interactions.attachments': id }] };
  const inProject = { $or: [{ 'defaults.attachments': id }, { 'schedules.task.attachments': id }] };
  const idOnly = { projection: { _id: 1 } };
  return Boolean(
    (await tasks.findOne(inTask, idOnly)) ?? (await projects.findOne(inProject, idOnly)),
  );
}

function aDayFromNow(store: Store): Date {
  return new Date(store.now().getTime() + KEPT_MS);
}

async function* inParts(bytes: Buffer): AsyncGenerator<Buffer> {
  for (let at = 0; at < bytes.length; at += PART_BYTES) yield bytes.subarray(at, at + PART_BYTES);
}

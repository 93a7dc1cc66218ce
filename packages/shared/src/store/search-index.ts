// The index that finds parts of words. It is filled in afterwards, in the order of `updated_at`, so
// a change to a task never waits for it, and a task that changes ten times in a second is indexed
// once. Tasks that release 0.1 stored, or is storing now, are picked up in the same way.
import type { mongo } from 'mongoose';
import type { TaskRecord } from '../task/record.ts';
import type { Store } from './connect.ts';
import { termsOf } from './search-terms.ts';

/** Each searched field: its path in MongoDB, and how to read its text from a task. */
export const SEARCHED: Record<string, (task: TaskRecord) => string | undefined> = {
  name: (task) => task.name,
  instructions: (task) => task.instructions,
  summary: (task) => task.summary,
  tags: (task) => task.tags?.join(' '),
  error: (task) => task.error,
  'brief.blocked_on': (task) => task.brief?.blocked_on,
  'question.content': (task) => task.question?.content,
  'interactions.content': (task) => task.interactions?.map(({ content }) => content).join(' '),
};

/** Of each text. Further on in long instructions, MongoDB's text index still finds whole words. */
const CHARACTERS_INDEXED = 64 * 1024;
/** Few enough for one write to take well under a second. */
const TERMS_A_WRITE = 10_000;
const PROGRESS = { _id: 'tasks' };

interface Entry {
  _id: string;
  terms: string[];
}

/** Tasks that changed at this time or later may be missing from the index, or out of date in it. */
export async function getIndexedUntil(store: Store): Promise<string> {
  return (await store.persist(() => store.search_progress.findOne(PROGRESS)))?.until ?? '';
}

/** Indexes the tasks that last changed before `time`. It yields after each write, and may be stopped there. */
export async function* indexForSearch(store: Store, time: Date): AsyncGenerator<void> {
  const until = time.toISOString();
  const projection = Object.fromEntries(Object.keys(SEARCHED).map((path) => [path, 1]));
  const changed = store.tasks.find(
    { updated_at: { $gte: await getIndexedUntil(store), $lt: until } },
    { projection: { ...projection, updated_at: 1 }, sort: { updated_at: 1 }, batchSize: 500 },
  );

  const entries: Entry[] = [];
  let unwritten = 0;
  for await (const task of changed) {
    const texts = Object.values(SEARCHED).map((read) => read(task)?.slice(0, CHARACTERS_INDEXED));
    const terms = termsOf(texts.join(' '));
    entries.push({ _id: task._id, terms });
    unwritten += terms.length;
    if (unwritten < TERMS_A_WRITE) continue;
    yield await write(store, entries.splice(0), task.updated_at);
    unwritten = 0;
  }
  await write(store, entries, until);
}

async function write(store: Store, entries: Entry[], until: string): Promise<void> {
  const replacements = entries.map(
    ({ _id, terms }): mongo.AnyBulkWriteOperation<Entry> => ({
      replaceOne: { filter: { _id }, replacement: { terms }, upsert: true },
    }),
  );
  if (entries.length > 0) await store.search_terms.bulkWrite(replacements, { ordered: false });
  await store.search_progress.updateOne(PROGRESS, { $max: { until } }, { upsert: true });
}

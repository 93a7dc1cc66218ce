// Regular expressions decide which tasks match. The indexes only narrow the candidates, and are
// used when one of the words is rare.
import type { Store } from './connect.ts';
import type { TaskFilter } from './models.ts';
import { getIndexedUntil, SEARCHED } from './search-index.ts';
import { probesOf } from './search-terms.ts';

/** With this many matches, it is quicker to walk from the newest task than to sort them all. */
const COMMON = 5000;
const WORDS_WEIGHED = 4;
/** An id or its start, also at the end of a branch or a link. Fewer digits would match by chance. */
const ID = /(?:^|\/)([0-9a-f]{6,16})$/;
const FEW_IDS = { projection: { _id: 1 }, limit: COMMON };

/** Matches the tasks that hold every word of `text`, even inside another, in any letter case. */
export async function searchFilter(store: Store, text: string): Promise<TaskFilter> {
  const words = [...new Set(text.split(/[\s"\\]+/))].filter((word) => word !== '');
  const weighed = words
    .filter((word) => probesOf(word).length > 0)
    .toSorted((a, b) => b.length - a.length)
    .slice(0, WORDS_WEIGHED);
  // Punctuation is in no index, so looking for nothing else would read every task.
  if (weighed.length === 0) return { _id: { $in: [] } };

  const matches = { $and: words.map(inAnyField) };
  // Read before the index, so that a task which is indexed meanwhile is in one or the other.
  const unindexed = { updated_at: { $gte: await getIndexedUntil(store) } };
  const [recent, ...byWord] = await Promise.all([
    findFew(store, { ...unindexed, ...matches }, { updated_at: 1 }),
    ...weighed.map((word) => findCandidates(store, word)),
  ]);
  const [fewest] = byWord
    .filter((ids) => ids !== undefined)
    .toSorted((a, b) => a.length - b.length);
  return recent && fewest ? { _id: { $in: [...recent, ...fewest] }, ...matches } : matches;
}

/** The ids of the indexed tasks that may hold the word, unless it is common. */
async function findCandidates(store: Store, word: string): Promise<string[] | undefined> {
  const asPart = await findAsPart(store, word);
  if (!asPart) return undefined;
  // Without the quotes, MongoDB would read `-force` as "tasks that lack the word force".
  const whole = await findFew(store, { $text: { $search: `"${word}"` } });
  const byId = await Promise.all(asId(word).map((filter) => findFew(store, filter)));
  return whole && [...asPart, ...whole, ...byId.flatMap((ids) => ids ?? [])];
}

async function findAsPart(store: Store, word: string): Promise<string[] | undefined> {
  const filters = probesOf(word)
    .toSorted((a, b) => b.length - a.length)
    .slice(0, WORDS_WEIGHED)
    .map((probe) => ({ terms: { $regex: `^${literal(probe)}` } }));
  // Counting reads only the index, so it is cheap even for a common word.
  const counts = await Promise.all(
    filters.map((filter) =>
      store.persist(() => store.search_terms.countDocuments(filter, { limit: COMMON })),
    ),
  );
  const rarest = filters[counts.indexOf(Math.min(COMMON - 1, ...counts))];
  return rarest && store.persist(() => store.search_terms.distinct('_id', rarest));
}

/** The ids of the tasks that pass the filter, unless there are very many. */
async function findFew(
  store: Store,
  filter: TaskFilter,
  hint?: Record<string, 1>,
): Promise<string[] | undefined> {
  const found = await store.persist(() => store.tasks.find(filter, { ...FEW_IDS, hint }).toArray());
  return found.length < COMMON ? found.map(({ _id }) => _id) : undefined;
}

function inAnyField(word: string): TaskFilter {
  const pattern = { $regex: literal(word), $options: 'i' };
  return { $or: [...Object.keys(SEARCHED).map((path) => ({ [path]: pattern })), ...asId(word)] };
}

function asId(word: string): TaskFilter[] {
  const digits = ID.exec(word.toLowerCase())?.[1];
  return digits ? [{ _id: { $regex: `^${digits}` } }] : [];
}

function literal(text: string): string {
  return text.replace(/[$()*+.?[\]^{|}]/g, String.raw`\$&`);
}

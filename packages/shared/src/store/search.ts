// Regular expressions decide which tasks match. The text index only narrows the candidates, and is
// used when one of the words is rare.
import type { Store } from './connect.ts';
import type { TaskFilter } from './models.ts';

const FIELDS = ['name', 'instructions', 'summary', 'tags'];
const WORD_CHARACTER = String.raw`[\p{L}\p{N}_]`;
/** With this many matches, it is quicker to walk from the newest task than to sort them all. */
const COMMON = 1000;
const WORDS_WEIGHED = 8;

/** Matches the tasks that hold every word of `text`, whole and in any letter case. */
export async function searchFilter(store: Store, text: string): Promise<TaskFilter> {
  const words = [...new Set(text.split(/[\s"\\]+/))].filter((word) => word !== '');
  // With no word, the index finds nothing.
  if (words.length === 0) return inIndex('');

  const weighed = words.toSorted((a, b) => b.length - a.length).slice(0, WORDS_WEIGHED);
  const counts = await Promise.all(
    weighed.map((word) =>
      store.persist(() => store.tasks.countDocuments(inIndex(word), { limit: COMMON })),
    ),
  );
  const fewest = Math.min(...counts);
  const rarest = fewest < COMMON ? weighed[counts.indexOf(fewest)] : undefined;
  return { ...(rarest && inIndex(rarest)), $and: words.map(inAnyField) };
}

/** Without the quotes, MongoDB would read `-force` as "tasks that lack the word force". */
function inIndex(word: string): TaskFilter {
  return { $text: { $search: `"${word}"` } };
}

function inAnyField(word: string): TaskFilter {
  const literal = word.replace(/[$()*+.?[\]^{|}]/g, String.raw`\$&`);
  const whole = { $regex: `(?<!${WORD_CHARACTER})${literal}(?!${WORD_CHARACTER})`, $options: 'i' };
  return { $or: FIELDS.map((field) => ({ [field]: whole })) };
}

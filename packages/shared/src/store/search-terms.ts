// An index can only look up how a value begins. So a word is stored as each of its endings:
// "invoices" as INVOICES, NVOICES, VOICES and so on, and "voice" is found as the start of VOICES.
// That needs no knowledge of any language, so it serves camelCase and Chinese alike.

/** In characters. A longer term would be rarer, but would make the index larger. */
const TERM_LENGTH = 8;
const WORD = /(?:[^\s\p{P}]|_)+/gu;

/** What to store for a text, in order. */
export function termsOf(text: string): string[] {
  const endings = wordsOf(text).flatMap((word) => word.map((_, start) => termAt(word, start)));
  const sorted = [...new Set(endings)].toSorted();
  // Whatever begins VOICE also begins VOICES, so the shorter one adds nothing.
  return sorted.filter((term, index) => !sorted[index + 1]?.startsWith(term));
}

/** What to look up for `part`. In any text that holds it, each of these begins a term. */
export function probesOf(part: string): string[] {
  const ends = wordsOf(part).flatMap((word) => [
    termAt(word, 0),
    termAt(word, Math.max(0, word.length - TERM_LENGTH)),
  ]);
  return [...new Set(ends)];
}

/** Each as a list of characters. In upper case, since the lower case of Σ depends on what follows. */
function wordsOf(text: string): string[][] {
  const words = new Set(text.toLowerCase().toUpperCase().match(WORD));
  return [...words].map((word) => Array.from(word));
}

function termAt(word: string[], start: number): string {
  return word.slice(start, start + TERM_LENGTH).join('');
}

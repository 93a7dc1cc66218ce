/** A longer request holds background too, which no report repeats. */
const LONGEST_REQUEST = 200;
const STEM = 4;
const FILLER =
  /^(?:with|from|that|this|them|then|make|sure|into|have|also|your|what|please|both|everything)$/;
/** A part of a request is a whole clause, an order or one word of a list. Less may be mere talk. */
const ORDER = /^(?:also |then )?(?:add|write|create|implement|update|document|fix|remove|delete)\b/;
const LIST_ITEM = /^\w+\W?$/;

/** In a request for several things, one that the ending does not mention while it does another. */
export function findOmission(request: string, ending: string): string | undefined {
  if (request.length > LONGEST_REQUEST || !request.includes(' and ')) return undefined;
  const text = ending.toLowerCase();
  const parts = request.split(/,? and |, /).map((part) => {
    const words = part.match(/[a-z]{4,}/g)?.filter((word) => !FILLER.test(word)) ?? [];
    return { part, words, mentioned: words.some((word) => text.includes(word.slice(0, STEM))) };
  });
  const first = parts.findIndex(({ mentioned }) => mentioned);
  if (first < 0) return undefined;
  return parts.slice(first).find(({ part, words, mentioned }) => {
    if (mentioned || words.length === 0) return false;
    // One word is too easily paraphrased, unless it is an item in a list.
    if (words.length === 1) return parts.length > 2 && LIST_ITEM.test(part);
    return words.length > 2 || ORDER.test(part);
  })?.part;
}

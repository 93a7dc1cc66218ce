/** A longer request holds background too, which no report repeats. */
const LONGEST_REQUEST = 200;
const STEM = 4;
const FILLER =
  /^(?:with|from|that|this|them|then|make|sure|into|have|also|your|what|please|both|everything)$/;

/** In a request for several things, one that the ending does not mention while it does another. */
export function findOmission(request: string, ending: string): string | undefined {
  if (request.length > LONGEST_REQUEST || !request.includes(' and ')) return undefined;
  const text = ending.toLowerCase();
  const parts = request.split(/,? and |, /).map((part) => {
    const words = part.match(/[a-z]{4,}/g)?.filter((word) => !FILLER.test(word)) ?? [];
    return { part, words, mentioned: words.some((word) => text.includes(word.slice(0, STEM))) };
  });
  if (!parts.some(({ mentioned }) => mentioned)) return undefined;
  // One word is too easily paraphrased, unless it is an item in a list.
  const enough = parts.length > 2 ? 1 : 2;
  return parts.find(({ words, mentioned }) => !mentioned && words.length >= enough)?.part;
}

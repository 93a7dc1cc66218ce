/** A longer request holds background too, which no report repeats. */
const LONGEST_REQUEST = 200;
const STEM = 4;
const FILLER =
  /^(?:with|from|that|this|them|then|make|sure|into|have|also|your|what|please|both|everything)$/;
/** A part of a request is a whole clause, an order, a name or a list item. Less may be mere talk. */
const ORDER = /^(?:also |then )?(?:add|write|create|implement|update|document|fix|remove|delete)\b/;
const NAME = /^(?!Also|Then|Please)[A-Z]\w+/;
const LIST_ITEM = /^(?:the |an? )?\w+\W?$/;
/** A constraint such as "do not touch the tests" needs no mention in the report. */
const CONSTRAINT = /^(?:but |please )?(?:keep|leave|avoid|never|do not|don't|without)\b/i;
const COVERS_ALL = /\b(?:both|all (?:two|three|four|five|of them))\b/;

/** What is often asked for beside the change itself, and the words in which it is reported. */
const EXTRAS = [
  {
    asked: /\b(?:and|with|plus) (?:(?:add|write) (?:\w+ ){0,2}|an? |unit )?tests?\b/,
    told: /test|spec|cover|assert|pass/,
  },
  { asked: /\b(?:docs|document\w*|readme|changelog)\b/, told: /doc|readme|changelog|guide|\.md/ },
  { asked: /\b(?:pr|pull request)\b/, told: /\bpr\b|pull|#\d/ },
];

/** In a request for several things, one that the ending does not mention. */
export function findOmission(request: string, ending: string): string | undefined {
  if (request.length > LONGEST_REQUEST) return undefined;
  const parts = request
    .split(/,? (?:and|plus) |[,;] |\. (?=Also|Then)/)
    .filter((part) => !CONSTRAINT.test(part));
  const text = ending.toLowerCase();
  return findSilentExtra(parts, text) ?? findSilentPart(parts, text);
}

function findSilentExtra(parts: string[], text: string): string | undefined {
  return parts.slice(1).find((part) => {
    const clause = `and ${part.toLowerCase()}`;
    if (/\b(?:no|not)\b|n't/.test(clause)) return false;
    const extra = EXTRAS.find(({ asked }) => asked.test(clause));
    return extra && !extra.told.test(text);
  });
}

/**
 * A part counts as left out only if an earlier part is mentioned. If none is, the report may just
 * use other words.
 */
function findSilentPart(parts: string[], text: string): string | undefined {
  if (COVERS_ALL.test(text)) return undefined;
  const mentioned = (part: string): boolean =>
    keywordsOf(part).some((word) => text.includes(word.slice(0, STEM)));
  const first = parts.findIndex(mentioned);
  if (first < 0) return undefined;
  return parts.slice(first).find((part) => {
    // Reports repeat a name such as "Safari" exactly, so its absence is enough.
    const [name] = part === parts[0] ? [] : (NAME.exec(part) ?? []);
    if (name) return !text.includes(name.toLowerCase().slice(0, STEM));
    const { length } = keywordsOf(part);
    if (length === 0 || mentioned(part)) return false;
    if (length === 1) return parts.length > 2 && LIST_ITEM.test(part);
    return length > 2 || ORDER.test(part.toLowerCase());
  });
}

function keywordsOf(part: string): string[] {
  const words = part.toLowerCase().match(/[a-z]{4,}/g) ?? [];
  return words.filter((word) => !FILLER.test(word));
}

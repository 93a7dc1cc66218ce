/** The tags in which reasoning models on compatible servers write their drafts. */
const THINKING = 'think|thinking|thought|reasoning|analysis|scratchpad';
const THINKING_STARTS = new RegExp(
  String.raw`<(?:${THINKING})|\[THINK\]|<\|channel\|>analysis`,
  'i',
);
export const THINKING_ENDS = new RegExp(
  String.raw`</(?:${THINKING})>|\[/THINK\]|<\|channel\|>final`,
  'i',
);
/** Where a JSON object or a list starts, or something meant as one. */
const VALUE_STARTS = /\{\s*(?:["'“\\]|\/[/*]|\w+\s*:|$)|\[\s*(?:[{"]|$)/;

export interface FoundJson {
  values: unknown[];
  /** Texts that look like JSON but do not parse. Nothing inside them is among the values. */
  broken: string[];
  /** The text ends inside a value, or inside the model's thinking. */
  cut: boolean;
}

/** The outermost JSON values in a text, whatever fences or prose stand around them. */
export function findJson(text: string): FoundJson {
  const found: FoundJson = { values: [], broken: [], cut: false };
  const opening = new RegExp(`(${THINKING_STARTS.source})|${VALUE_STARTS.source}`, 'gi');
  for (let match = opening.exec(text); match; match = opening.exec(text)) {
    const end = match[1] ? undefined : endOfValue(text, match.index);
    if (end === undefined) return { ...found, cut: true };
    const source = text.slice(match.index, end);
    try {
      found.values.push(JSON.parse(source));
    } catch {
      found.broken.push(source);
    }
    opening.lastIndex = end;
  }
  return found;
}

function endOfValue(text: string, start: number): number | undefined {
  let depth = 0;
  let inString = false;
  for (let at = start; at < text.length; at++) {
    const char = text[at];
    if (char === '"') inString = !inString;
    else if (inString) at += char === '\\' ? 1 : 0;
    else if (char === '{' || char === '[') depth++;
    else if ((char === '}' || char === ']') && --depth === 0) return at + 1;
  }
  return undefined;
}

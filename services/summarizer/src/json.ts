/** Where a JSON object or a list of them starts, or something meant as one, or a model's thinking. */
const OPENING = /\{\s*(?:["']|\w+\s*:|$)|\[\s*(?:\{|$)|<(?:think|reasoning)/g;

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
  const opening = new RegExp(OPENING);
  for (let match = opening.exec(text); match; match = opening.exec(text)) {
    const end = match[0].startsWith('<') ? undefined : endOfValue(text, match.index);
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

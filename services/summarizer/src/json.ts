/**
 * Each try may scan to the end of the text, so their number is capped to keep the search linear.
 */
const MAX_TRIES = 50;

/** The JSON objects in a text, whatever fences or prose stand around them. */
export function findJsonObjects(text: string): object[] {
  const objects: object[] = [];
  const opening = /\{\s*"/g;
  for (let tries = 0; tries < MAX_TRIES; tries++) {
    const start = opening.exec(text)?.index;
    if (start === undefined) break;
    const end = endOfObject(text, start);
    try {
      objects.push(JSON.parse(text.slice(start, end)));
      opening.lastIndex = end;
    } catch {
      // It only looked like JSON, or was cut off.
    }
  }
  return objects;
}

function endOfObject(text: string, start: number): number {
  let depth = 0;
  let inString = false;
  for (let at = start; at < text.length; at++) {
    const char = text[at];
    if (char === '"') inString = !inString;
    else if (inString) at += char === '\\' ? 1 : 0;
    else if (char === '{') depth++;
    else if (char === '}' && --depth === 0) return at + 1;
  }
  return text.length;
}

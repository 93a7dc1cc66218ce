// Logs drift from one CLI version to the next, and one odd field must not cost the whole record.
// So fields are read one at a time, and a field of the wrong type reads as absent.

const OBJECT_START = /\{\s{0,16}"/;

export type Fields = Readonly<Record<string, unknown>>;

export function isFields(value: unknown): value is Fields {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

export function asFields(value: unknown): Fields {
  return isFields(value) ? value : {};
}

export function asList(value: unknown): readonly unknown[] {
  return Array.isArray(value) ? value : [];
}

export function asString(value: unknown): string | undefined {
  return typeof value === 'string' ? value : undefined;
}

/** A count, a price or a time: never negative. Some exporters write numbers as text. */
export function asAmount(value: unknown): number | undefined {
  const amount = typeof value === 'string' && value.trim() ? Number(value) : value;
  return typeof amount === 'number' && Number.isFinite(amount) && amount >= 0 ? amount : undefined;
}

/** The text of a string, a `{text}` block, or a list of such blocks. */
export function textOf(content: unknown): string {
  if (typeof content === 'string') return content;
  return (Array.isArray(content) ? content : [content])
    .flatMap((block) => asString(asFields(block).text) ?? [])
    .join('\n');
}

/** The words of an error, given as a string or as `{message}`. */
export function errorText(error: unknown): string | undefined {
  return asString(error) ?? asString(asFields(error).message);
}

export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** The JSON object on a line, whatever stands around it: a timestamp, colours, a comma. */
export function recordIn(line: string): Fields | undefined {
  // A parse that fails is slow, and most braces in plain output start no key.
  const start = line.search(OBJECT_START);
  const end = line.lastIndexOf('}') + 1;
  if (start < 0 || end < start) return undefined;
  const value = parseJson(line.slice(start, end));
  return isFields(value) ? value : undefined;
}

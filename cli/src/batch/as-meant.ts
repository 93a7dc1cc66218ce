// People type `priority: High`, and spreadsheets export `"timeout_seconds": "600"`. A value that
// the schema refuses is replaced only where it can mean one thing: `3,600` and `1h` stay faults.
import type { z } from 'zod';

const YES_NO = new Map<string, boolean>([
  ...['true', 'yes', 'y', 'on', '1'].map((word) => [word, true] as const),
  ...['false', 'no', 'n', 'off', '0'].map((word) => [word, false] as const),
]);
/** As `date` and Python print a time: `2026-03-01 23:00:00+0100`. One with no zone stays a fault. */
const ZONED_TIME = /^(\d{4}-\d\d-\d\d)[t ](\d\d:\d\d)(:[\d.]+)? ?(?:z|utc|([+-]\d\d):?(\d\d))$/;
/** `tags: 2026` is first made a list, and then its item is made text. */
const PASSES = 2;

type Issue = z.core.$ZodIssue;
type Fields = Record<PropertyKey, unknown>;

/** A copy of `entry`, nearer to what `schema` wants. The caller still has to parse it. */
export function asMeant(schema: z.ZodType, entry: unknown): unknown {
  const root: Fields = { entry: structuredClone(entry) };
  for (let pass = 0; pass < PASSES; pass += 1) {
    for (const issue of (schema.safeParse(root.entry).error?.issues ?? []).flatMap(innermost)) {
      const [field, parents] = [issue.path.at(-1), ['entry', ...issue.path.slice(0, -1)]];
      const parent = parents.reduce((outer, key) => outer[key] as Fields, root);
      if (field !== undefined) parent[field] = meaningOf(parent[field], issue) ?? parent[field];
    }
  }
  return root.entry;
}

/** `sandbox` is a flag or an object. Where it is an object, the fault is that of a field inside it. */
export function innermost(issue: Issue): Issue[] {
  if (issue.code !== 'invalid_union') return [issue];
  const inner = issue.errors.find((faults) => faults.some(({ path }) => path.length > 0));
  return (
    inner?.flatMap((each) => innermost({ ...each, path: [...issue.path, ...each.path] })) ?? [issue]
  );
}

function meaningOf(value: unknown, issue: Issue): unknown {
  // A parser has already changed a fraction such as 1.10, or a very long number.
  const exact = typeof value === 'boolean' || Number.isSafeInteger(value);
  if (typeof value !== 'string' && !exact) return undefined;
  const text = String(value);
  const word = text.trim().toLowerCase();

  if (issue.code === 'invalid_value') return issue.values.find((choice) => choice === word);
  if (issue.code === 'invalid_format' && issue.format === 'datetime') return timeIn(word);
  if (issue.code === 'invalid_union') {
    const meanings = issue.errors.flat().map((each) => meaningOf(value, each));
    return meanings.find((meaning) => meaning !== undefined);
  }
  if (issue.code !== 'invalid_type') return undefined;
  switch (issue.expected) {
    case 'number':
      return numberIn(String(issue.path.at(-1)).endsWith('_usd') ? word.replace('$', '') : word);
    case 'boolean':
      return YES_NO.get(word);
    case 'string':
      return text;
    case 'array':
      return text.includes(',') ? undefined : [value];
    default:
      return undefined;
  }
}

function timeIn(word: string): string | undefined {
  const [, date, time, seconds = ':00', hours, minutes] = ZONED_TIME.exec(word) ?? [];
  return date && `${date}T${time}${seconds}${hours ? `${hours}:${minutes}` : 'Z'}`;
}

function numberIn(word: string): number | undefined {
  return word !== '' && Number.isFinite(Number(word)) ? Number(word) : undefined;
}

/** For zod, which would say "expected string, received undefined". */
export function sayMissing({ input }: { input?: unknown }): string | undefined {
  return input === undefined ? 'is required' : undefined;
}

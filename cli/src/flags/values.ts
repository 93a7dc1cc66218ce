// Parsers for the values of flags and arguments.
import { buffer } from 'node:stream/consumers';
import { decodeTextStrictly } from '@debrief/shared/util';
import { InvalidArgumentError } from 'commander';
import { UNIT_MS } from '../durations.ts';

export function number(text: string): number {
  if (!/^(\d+\.?\d*|\.\d+)$/.test(text)) throw new InvalidArgumentError('It must be a number.');
  return Number(text);
}

export function count(text: string): number {
  if (!/^[1-9]\d*$/.test(text))
    throw new InvalidArgumentError('It must be a whole number above 0.');
  return Number(text);
}

export function repeated(text: string, earlier: string[] = []): string[] {
  return [...earlier, text];
}

/** A comma inside brackets belongs to its item, as in `Bash(git log:*,git diff:*)`. */
export function commaList(text: string, earlier: string[] = []): string[] {
  return [...earlier, ...text.split(/,(?![^(]*\))/).map((item) => item.trim())];
}

export function pairs(text: string, earlier: Record<string, string> = {}): Record<string, string> {
  const [, key, value = ''] = /^([^=]+)=(.*)$/s.exec(text) ?? [];
  if (!key) throw new InvalidArgumentError('It must be KEY=VALUE.');
  return { ...earlier, [key]: value };
}

/** `12h`, `3d`, or a date with or without a time, as a time in UTC. */
export function timeAgo(text: string): string {
  const time = timeFrom(text, -1);
  if (!Number.isNaN(time)) return new Date(time).toISOString();
  throw new InvalidArgumentError('It must be like 90m, 12h or 3d, or a date such as 2026-03-01.');
}

/** The same, counted forwards. `22:00` is the next time that this machine's clock shows it. */
export function timeAhead(text: string): string {
  const [, hours, minutes] = /^([01]?\d|2[0-3]):([0-5]\d)$/.exec(text) ?? [];
  const time = hours ? nextOnClock(Number(hours), Number(minutes)) : timeFrom(text, 1);
  if (!Number.isNaN(time)) return new Date(time).toISOString();
  throw new InvalidArgumentError(
    'It must be like 90m, 2h or 22:00, or a time such as 2026-03-01T22:00.',
  );
}

function timeFrom(text: string, direction: 1 | -1): number {
  if (/^\d{4}-\d\d-\d\d/.test(text)) return Date.parse(text);
  const [, amount, unit] = /^(\d{1,4}(?:\.\d+)?) ?([dhms])$/.exec(text.toLowerCase()) ?? [];
  return Date.now() + direction * Number(amount) * UNIT_MS[unit as keyof typeof UNIT_MS];
}

function nextOnClock(hours: number, minutes: number): number {
  const time = new Date();
  if (time.setHours(hours, minutes, 0, 0) > Date.now()) return time.getTime();
  time.setDate(time.getDate() + 1);
  return time.setHours(hours, minutes);
}

/** Words need no quotes, and `-` reads stdin. */
export async function textOf(words: string[]): Promise<string> {
  const text = words.join(' ');
  if (text !== '-') return text;
  return decodeTextStrictly(await buffer(process.stdin), 'The input on stdin').trimEnd();
}

/** The fields that have a value, or nothing if none has. */
export function definedFields<Fields extends object>(fields: Fields): Partial<Fields> | undefined {
  const entries = Object.entries(fields).filter(([, value]) => value !== undefined);
  return entries.length > 0 ? (Object.fromEntries(entries) as Partial<Fields>) : undefined;
}

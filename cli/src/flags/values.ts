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
  const [, amount, unit] = /^(\d{1,4}(?:\.\d+)?) ?([dhms])$/.exec(text.toLowerCase()) ?? [];
  const elapsed = Number(amount) * UNIT_MS[unit as keyof typeof UNIT_MS];
  const time = /^\d{4}-\d\d-\d\d/.test(text) ? Date.parse(text) : Date.now() - elapsed;
  if (!Number.isNaN(time)) return new Date(time).toISOString();
  throw new InvalidArgumentError('It must be like 90m, 12h or 3d, or a date such as 2026-03-01.');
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

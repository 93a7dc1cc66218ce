// How people write a field's value, and how a stored value is written back for them.
import type { AgentChoice } from '@debrief/shared/client';
import { UserError } from '@debrief/shared/util';

export interface Notation<Value = unknown> {
  /** Throws a `UserError` that says how to write it. The text is never blank. */
  read(text: string): Value;
  write(value: Value): string;
}

const UNIT_SECONDS = { d: 86_400, h: 3600, m: 60, s: 1 };
/** A comma before three digits may mean thousands, so "1,000" is refused and not read as one. */
const NUMBER = String.raw`\d+(?:\.\d+|,\d{1,2})?|\.\d+`;
const UNIT = 'd(?:ays?)?|h(?:ours?|rs?)?|m(?:in(?:ute)?s?)?|s(?:ec(?:ond)?s?)?';
const AMOUNT = new RegExp(String.raw`^\$? *(${NUMBER}) *(?:\$|usd)?$`, 'i');
const SPAN = new RegExp(String.raw`(${NUMBER}) *(${UNIT})(?![a-z])`, 'gi');

export const plain: Notation<string> = { read: (text) => text.trim(), write: (value) => value };

export const verbatim: Notation<string> = { read: (text) => text, write: (value) => value };

export const whole: Notation<number> = {
  read: (text) => (/^\s*\d+\s*$/.test(text) ? Number(text) : refuse('a whole number, such as 3')),
  write: String,
};

export const dollars: Notation<number> = {
  read: (text) => toNumber(AMOUNT.exec(text.trim())?.[1] ?? refuse('an amount, such as 5 or 2.50')),
  write: (usd) => `$${usd}`,
};

export const duration: Notation<number> = {
  read(text) {
    const spans = /^[\d\s.,]+$/.test(text) ? `${text}s` : text;
    if (spans.replace(SPAN, '').trim()) refuse('a time, such as 90s, 45m or 1h 30m');
    return [...spans.matchAll(SPAN)].reduce((sum, [, count = '', unit = '']) => {
      const letter = unit.charAt(0).toLowerCase() as keyof typeof UNIT_SECONDS;
      return sum + toNumber(count) * UNIT_SECONDS[letter];
    }, 0);
  },
  write(seconds) {
    const [unit, size] =
      Object.entries(UNIT_SECONDS).find(([, each]) => seconds % each === 0) ?? [];
    return size ? `${seconds / size}${unit}` : `${seconds}s`;
  },
};

/** A comma inside brackets belongs to its item, as in `Bash(cut -d, -f1 *)` or `*.{js,ts}`. */
export const list: Notation<string[]> = {
  read(text) {
    const items = [''];
    let depth = 0;
    for (const character of text) {
      if ('([{'.includes(character)) depth += 1;
      if (')]}'.includes(character) && depth > 0) depth -= 1;
      if (character === ',' && depth === 0) items.push('');
      else items[items.length - 1] += character;
    }
    if (depth > 0 && items.at(-1)?.includes(',')) {
      throw new UserError('has a bracket that is not closed, so its items cannot be told apart');
    }
    return items.map((item) => item.trim()).filter(Boolean);
  },
  write: (items) => items.join(', '),
};

/** `type` or `type:model`, as the CLI takes them. */
export const agentChoices: Notation<AgentChoice[]> = {
  read: (text) =>
    list.read(text).map((item) => {
      const [type = '', ...model] = item.split(':');
      return { type: type.trim(), model: model.join(':').trim() || undefined };
    }),
  write: (choices) =>
    list.write(choices.map(({ type, model }) => (model ? `${type}:${model}` : type))),
};

export const pairs: Notation<Record<string, string>> = {
  read: (text) =>
    Object.fromEntries(
      text
        .split('\n')
        .filter((line) => line.trim())
        .map((line): [string, string] => {
          const at = line.indexOf('=');
          if (at < 1) refuse('one key=value on each line');
          return [line.slice(0, at).trim(), line.slice(at + 1).trim()];
        }),
    ),
  write: (map) =>
    Object.entries(map)
      .map(([key, value]) => `${key}=${value}`)
      .join('\n'),
};

export const json: Notation = {
  read(text) {
    try {
      return JSON.parse(text) as unknown;
    } catch {
      return refuse('JSON, such as {"type": "object"}');
    }
  },
  write: (value) => JSON.stringify(value, null, 2),
};

/** The value of a `datetime-local` input, which is in the browser's time zone. */
export const localTime: Notation<string> = {
  read: (text) =>
    Number.isNaN(Date.parse(text)) ? refuse('a date and a time') : new Date(text).toISOString(),
  write(time) {
    const offsetMs = new Date(time).getTimezoneOffset() * 60_000;
    return new Date(Date.parse(time) - offsetMs).toISOString().slice(0, 16);
  },
};

export const ON = 'on';
export const OFF = 'off';

export const flag: Notation = { read: (text) => text === ON, write: (value) => (value ? ON : OFF) };

/** For `review`, which `{}` turns on, and nothing turns off. */
export const presence: Notation = { ...flag, read: (text) => (text === ON ? {} : undefined) };

function toNumber(digits: string): number {
  return Number(digits.replace(',', '.'));
}

function refuse(expected: string): never {
  throw new UserError(`must be ${expected}`);
}

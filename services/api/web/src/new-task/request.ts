// Between the form's texts and the API's fields. What is left blank is left out.
import type { Task } from '@debrief/shared/client';
import { firstLine } from '@debrief/shared/task';
import { UserError } from '@debrief/shared/util';
import type { z } from 'zod';
import type { Fault } from '../data/faults.ts';
import { FIELDS, type FormField } from './fields.ts';
import { OFF } from './notations.ts';

/** By field name. */
export type Texts = Record<string, string>;

type Tree = Record<string, unknown>;

/** `rest` is what has no field, such as the project. There is no request while there is a fault. */
export function toRequest<Request>(
  schema: z.ZodType<Request>,
  fields: FormField[],
  texts: Texts,
  rest: Tree = {},
): { request?: Request; faults: Fault[] } {
  const body: Tree = { ...rest };
  const faults: Fault[] = [];
  for (const { name, notation } of fields) {
    try {
      if (texts[name]?.trim()) setAt(body, name, notation.read(texts[name]));
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      faults.push({ field: name, message: error.message });
    }
  }
  const { data, error } = schema.safeParse(body, { error: inPlainWords });
  for (const { path, message } of error?.issues ?? []) {
    faults.push({ field: path.join('.'), message });
  }
  return { request: faults.length === 0 ? data : undefined, faults };
}

export function toTexts(task: object): Texts {
  const texts = FIELDS.map(({ name, notation, control }) => {
    const value = name.split('.').reduce<unknown>((at, key) => (at as Tree)?.[key], task);
    return [name, value === undefined && control !== 'checkbox' ? '' : notation.write(value)];
  });
  return Object.fromEntries(texts) as Texts;
}

/** What a copy of the task starts with: all but the `defaults`, and what suits only the original. */
export function copyOf(task: Task, defaults: Texts): Texts {
  const { name, instructions, repo, start_from, not_before } = task;
  const texts = toTexts({
    ...task,
    name: name === firstLine(instructions) ? undefined : name,
    // Two tasks would otherwise work on one branch. A later step of a chain inherits the rest too.
    repo: start_from ? undefined : { ...repo, branch: undefined },
    not_before: not_before && new Date(not_before) > new Date() ? not_before : undefined,
  });
  // A safeguard that the project has gained since, such as a sandbox, is not turned off.
  const isOwn = ([field, text]: [string, string]): boolean =>
    !['', OFF, defaults[field]].includes(text);
  return Object.fromEntries(Object.entries(texts).filter(isOwn));
}

/** A part replaces its checkbox's `true`, so that `sandbox` becomes `{allow_hosts}`. */
function setAt(body: Tree, path: string, value: unknown): void {
  const [key = '', part] = path.split('.');
  const others = typeof body[key] === 'object' ? body[key] : {};
  body[key] = part ? { ...others, [part]: value } : value;
}

function inPlainWords(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.input === undefined) return 'is required';
  if (issue.code !== 'too_big' && issue.code !== 'too_small') return undefined;
  const units: Record<string, string> = { array: ' items', string: ' characters' };
  const unit = issue.path?.[0] === 'timeout_seconds' ? ' seconds' : (units[issue.origin] ?? '');
  if (issue.code === 'too_big') return `must be at most ${issue.maximum}${unit}`;
  return `must be ${issue.inclusive ? 'at least' : 'more than'} ${issue.minimum}${unit}`;
}

import { cutText } from '@debrief/shared/task';
import type { z } from 'zod';
import { type FieldError, invalid } from './problem.ts';
import { findShapeFault } from './shape.ts';

export const FAULTS_SHOWN = 20;
const FIELD_BYTES = 200;

type Part = 'body' | 'path' | 'query' | 'headers';
type Issue = z.core.$ZodIssue;

/** Throws the problem that names each field at fault: a 413 for a size limit, else a 400. */
export function validate<Value>(schema: z.ZodType<Value>, input: unknown, part: Part): Value {
  const misshapen = findShapeFault(input);
  if (misshapen)
    throw invalid([{ field: nameField(misshapen.path, part), message: misshapen.message }]);

  const parsed = schema.safeParse(input, { error: describeIssue });
  if (parsed.success) return parsed.data;

  const { issues } = parsed.error;
  const oversized = issues.filter((issue) => issue.code === 'custom' && issue.params?.limit);
  const [shown, code] =
    oversized.length > 0
      ? ([oversized, 'too_large'] as const)
      : ([issues, 'invalid_request'] as const);
  const faults = shown.slice(0, FAULTS_SHOWN).flatMap((issue) => toFieldErrors(issue, part));
  throw invalid(faults.slice(0, FAULTS_SHOWN), code);
}

function describeIssue(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.code === 'invalid_type' && issue.input === undefined) return 'is required';
  if (issue.code === 'invalid_key') return `as a key, ${issue.issues[0]?.message}`;
  return undefined;
}

function toFieldErrors(issue: Issue, part: Part): FieldError[] {
  const fault = (path: PropertyKey[], message: string): FieldError => ({
    field: nameField(path, part),
    message,
  });
  // A query parameter that may be repeated is read as a list, but its sender knows of no index.
  const named = part === 'query' ? issue.path.slice(0, 1) : issue.path;
  if (issue.code !== 'unrecognized_keys') return [fault(named, issue.message)];
  const message = `is not a known ${part === 'query' ? 'query parameter' : 'field'}. Remove it, or check its spelling`;
  return issue.keys.slice(0, FAULTS_SHOWN).map((key) => fault([...issue.path, key], message));
}

function nameField(path: PropertyKey[], part: Part): string {
  return cutText(path.map(String).join('.'), FIELD_BYTES, '…') || part;
}

import type { Page } from '@debrief/shared/task';
import { z } from 'zod';
import { invalid } from './problem.ts';

const POSITION = /^\d{4}-[\d-]{5}T[\d:.]{12}Z\/[0-9a-f]{16}$/;

export function pageSchema<Item>(item: z.ZodType<Item>): z.ZodType<Page<Item>> {
  return z.object({ data: z.array(item), next_cursor: z.string().nullable() });
}

export function wholeList<Item>(data: Item[]): Page<Item> {
  return { data, next_cursor: null };
}

/** A cursor names a place in the order, so tasks added or deleted meanwhile cannot shift it. */
export function toCursor(position: string): string {
  return Buffer.from(position).toString('base64url');
}

export function fromCursor(cursor: string): string {
  const position = Buffer.from(cursor, 'base64url').toString();
  if (POSITION.test(position)) return position;
  throw invalid([{ field: 'cursor', message: 'is not the next_cursor of an earlier page' }]);
}

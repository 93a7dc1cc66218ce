// An event's id is its place in the stored output, so every API process gives it the same one.
import { z } from 'zod';

export interface Position {
  run: number;
  /** The chunk in which the event's line ends. A last line with no line break gets the next number. */
  chunk: number;
  /** Among that chunk's events, from 0. */
  index: number;
}

export const eventIdSchema = z
  .string()
  .regex(/^([1-9]\d{0,8}-\d{1,9}-\d{1,9})?$/, 'is not the id of an event');

export function eventId({ run, chunk, index }: Position): string {
  return `${run}-${chunk}-${index}`;
}

/** With no id, the very start. */
export function positionAfter(id?: string): Position {
  const [run = 1, chunk = 0, index = -1] = id ? id.split('-').map(Number) : [];
  return { run, chunk, index: index + 1 };
}

// Checks that hold for every body, whatever its schema. They come first because zod examines each
// item of an array before it looks at the array's length: 900,000 of them took 15 s and a gigabyte.
import type { FieldError } from './problem.ts';

export const MAX_VALUES = 10_000;
const MAX_DEPTH = 100;
const LONE_SURROGATE = /\p{Surrogate}/u;

export interface ShapeFault extends Pick<FieldError, 'message'> {
  path: string[];
}

export function findShapeFault(body: unknown): ShapeFault | undefined {
  let values = 0;

  function visit(value: unknown, path: string[]): ShapeFault | undefined {
    if (typeof value !== 'object' || value === null) return undefined;
    if (path.length > MAX_DEPTH) {
      return { path, message: `is nested more than ${MAX_DEPTH} levels deep. Flatten it` };
    }
    values += Array.isArray(value) ? value.length : Object.keys(value).length;
    if (values > MAX_VALUES) {
      return {
        path,
        message: `has too many items. A request may hold ${MAX_VALUES} values in all`,
      };
    }
    for (const [key, inner] of Object.entries(value)) {
      // MongoDB stores each as U+FFFD, so that two keys could become one.
      if (LONE_SURROGATE.test(key)) {
        return { path, message: 'has a key with half of a surrogate pair. Send valid Unicode' };
      }
      const fault = visit(inner, [...path, key]);
      if (fault) return fault;
    }
    return undefined;
  }

  return visit(body, []);
}

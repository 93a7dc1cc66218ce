// `Idempotency-Key`: a request that is repeated, because its reply was lost, takes effect once.
import { createHash } from 'node:crypto';
import type { TaskRecord } from '@debrief/shared/task';
import { z } from 'zod';

export const idempotencyHeaders = z.object({
  'idempotency-key': z
    .string()
    .min(1)
    .max(255)
    .optional()
    .describe('Repeating it with the same body changes nothing, and returns the same task.'),
});
export type IdempotencyHeaders = z.infer<typeof idempotencyHeaders>;

export function idempotencyOf(
  by: string,
  key: string | undefined,
  body: object,
): TaskRecord['idempotency'] {
  if (!key) return undefined;
  const digest = createHash('sha256').update(JSON.stringify(body, sortKeys)).digest('base64url');
  // A token's name holds no colon, so two tokens that send the same key cannot collide.
  return { key: `${by}:${key}`, digest };
}

function sortKeys(_: string, value: unknown): unknown {
  return typeof value === 'object' && value !== null && !Array.isArray(value)
    ? Object.fromEntries(Object.entries(value).toSorted(([a], [b]) => (a < b ? -1 : 1)))
    : value;
}

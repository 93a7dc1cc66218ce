// What a webhook's receiver can rely on: the payload, and how often and how long it is retried.
import { statusSchema, taskRowSchema, timeSchema } from '@debrief/shared/task';
import { z } from 'zod';

const HOUR_MS = 3600 * 1000;

/** How long after a change its webhook is still worth sending. */
export const MAX_AGE_MS = 24 * HOUR_MS;

export function retryDelayMs(failures: number): number {
  return Math.min(2000 * 2 ** (failures - 1), HOUR_MS);
}

export const webhookPayloadSchema = z
  .object({
    type: z.enum(statusSchema.options.map((status) => `task.${status}` as const)),
    timestamp: timeSchema.describe('When the status changed.'),
    rev: z.int().describe('The revision at which it changed. `data` may be of a later one.'),
    data: taskRowSchema,
  })
  .meta({ id: 'Webhook' });
export type WebhookPayload = z.infer<typeof webhookPayloadSchema>;

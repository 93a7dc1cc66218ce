// One run of a task, as clients see it.
import { z } from 'zod';
import { formatSchema } from '../fleet/agents.ts';
import { reasonSchema } from './reasons.ts';
import { outcomeSchema, runKindSchema, timeSchema, tokensSchema, verifySchema } from './schema.ts';

export const runSchema = z
  .object({
    number: z.int(),
    kind: runKindSchema,
    runner: z.string(),
    agent: z.string(),
    format: formatSchema.describe('Of its log. `text` is plain output.'),
    model: z.string().optional(),
    sandboxed: z.boolean().optional().describe("By the task's `sandbox`, or by its runner's."),
    started_at: timeSchema,
    ended_at: timeSchema.optional(),
    outcome: outcomeSchema.optional(),
    reason: reasonSchema.optional(),
    error: z.string().optional(),
    exit_code: z.int().optional(),
    cost_usd: z.number().optional().describe("This run's own share."),
    tokens: tokensSchema.optional(),
    summary: z.string().optional(),
    verify: verifySchema.optional(),
  })
  .meta({ id: 'Run' });
export type Run = z.infer<typeof runSchema>;

// What runs have cost, added up.
import { z } from 'zod';
import { sinceSchema } from '../task/filters.ts';
import { runSchema } from '../task/run.ts';

export const usageGroupSchema = z.enum(['project', 'agent', 'created_by', 'day']);
export type UsageGroup = z.infer<typeof usageGroupSchema>;

export const usageQuerySchema = z.strictObject({
  since: sinceSchema
    .optional()
    .describe('Only runs that ended at this time or later, or that started since and still go on.'),
  by: usageGroupSchema.default('project').describe('Days are in UTC.'),
});
export type UsageQuery = z.input<typeof usageQuerySchema>;

export const usageRowSchema = z
  .object({
    key: z.string().describe('Empty for the tasks that have no project.'),
    tasks: z.int().describe('Those that had one of these runs.'),
    runs: z.int(),
    cost_usd: z.number(),
    tokens: runSchema.shape.tokens.unwrap(),
    uncapped_runs: z
      .int()
      .describe('Runs whose agent reported no cost. They count in `tokens`, and in no budget.'),
  })
  .meta({ id: 'UsageRow' });
export type UsageRow = z.infer<typeof usageRowSchema>;

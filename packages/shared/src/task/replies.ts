// The API's replies other than tasks, runs and the fleet.
import { z } from 'zod';
import { roleSchema } from '../project/access.ts';
import { statusSchema, type Task, type TaskRow } from './schema.ts';

export interface Page<Item> {
  data: Item[];
  next_cursor: string | null;
}

export const problemSchema = z
  .object({
    type: z.string(),
    title: z.string(),
    status: z.int(),
    code: z.string(),
    detail: z.string(),
    errors: z.array(z.object({ field: z.string(), message: z.string() })).optional(),
  })
  .meta({ id: 'Problem' });
export type Problem = z.infer<typeof problemSchema>;

export const statsSchema = z
  .object({
    counts: z.record(statusSchema, z.int()),
    at_least: z
      .array(statusSchema)
      .optional()
      .describe('Statuses whose count is of their newest 10,000 tasks, since `q` is very common.'),
    tags: z.array(z.string()),
  })
  .meta({ id: 'Stats' });
export type Stats = z.infer<typeof statsSchema>;

export const sessionSchema = z
  .object({
    name: z.string(),
    role: roleSchema,
    projects: z.array(z.string()).optional().describe('Left out for an admin, who sees all.'),
  })
  .meta({ id: 'Session' });
export type Session = z.infer<typeof sessionSchema>;

/** What an agent did, alike for every agent. `main` is false inside a sub-agent. */
export type Activity =
  | { event: 'text'; data: { run: number; text: string; main: boolean; delta?: true } }
  | { event: 'tool_call'; data: { run: number; id: string; name: string; input: unknown } }
  | { event: 'tool_result'; data: { run: number; id: string; output: string; failed: boolean } }
  | { event: 'stderr'; data: { run: number; text: string } };

/** An event of `GET /api/tasks/{id}/events`. */
export type TaskStreamEvent = (Activity & { id: string }) | { event: 'task'; data: Task };

/** An event of `GET /api/events`. */
export type ChangeEvent =
  { event: 'task'; data: TaskRow } | { event: 'deleted'; data: { id: string } };

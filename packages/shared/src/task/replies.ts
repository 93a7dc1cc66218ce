// The API's replies other than tasks and runs.
import { z } from 'zod';
import { agentOptionSchema } from './agents.ts';
import { holdReasonSchema } from './reasons.ts';
import { statusSchema, type Task, type TaskRow, timeSchema } from './schema.ts';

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

export const runnerSchema = z
  .object({
    name: z.string(),
    version: z.string(),
    account: z.string(),
    agents: z.array(z.string()),
    slots: z.int().describe('For each agent type.'),
    busy: z.record(z.string(), z.int()).describe('Slots in use, by agent type.'),
    started_at: timeSchema,
    seen_at: timeSchema,
  })
  .meta({ id: 'Runner' });
export type Runner = z.infer<typeof runnerSchema>;

export const holdSchema = z
  .object({
    account: z.string(),
    agent: z.string(),
    reason: holdReasonSchema,
    error: z.string(),
    until: timeSchema,
  })
  .meta({ id: 'Hold' });
export type Hold = z.infer<typeof holdSchema>;

export const agentInfoSchema = z
  .object({
    type: z.string(),
    options: z.array(agentOptionSchema),
    runners: z.int().describe('How many live runners offer it.'),
  })
  .meta({ id: 'AgentInfo' });
export type AgentInfo = z.infer<typeof agentInfoSchema>;

export const statsSchema = z
  .object({ counts: z.record(statusSchema, z.int()), tags: z.array(z.string()) })
  .meta({ id: 'Stats' });
export type Stats = z.infer<typeof statsSchema>;

export const sessionSchema = z.object({ name: z.string() }).meta({ id: 'Session' });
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

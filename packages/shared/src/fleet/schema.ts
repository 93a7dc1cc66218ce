// What clients see of the fleet: its runners and summarizers, its holds, its pause and its agent types.
import { z } from 'zod';
import { holdReasonSchema } from '../task/reasons.ts';
import { timeSchema } from '../task/schema.ts';
import { text } from '../task/text.ts';
import { agentOptionSchema } from './agents.ts';

export const runnerSchema = z
  .object({
    name: z.string(),
    version: z.string(),
    account: z.string(),
    agents: z.array(z.string()),
    labels: z.array(z.string()).optional(),
    sandbox: z.boolean().optional().describe('Whether it can make one.'),
    problem: z.string().optional().describe('Why it has stood down, such as a full disk.'),
    slots: z.int().describe('For each agent type.'),
    busy: z.record(z.string(), z.int()).describe('Slots in use, by agent type.'),
    tasks: z.array(z.string()).describe('The ids of those that it runs now.'),
    draining: z.boolean().describe('It takes no more work: it was drained, or is shutting down.'),
    started_at: timeSchema,
    seen_at: timeSchema,
  })
  .meta({ id: 'Runner' });
export type Runner = z.infer<typeof runnerSchema>;

const summarizerSchema = z
  .object({ name: z.string(), version: z.string(), started_at: timeSchema })
  .meta({ id: 'Summarizer' });
export type Summarizer = z.infer<typeof summarizerSchema>;

export const summarizersSchema = z.object({
  data: z.array(summarizerSchema),
  backlog: z.int().describe('How many tasks wait for their verdict.'),
});
export type Summarizers = z.infer<typeof summarizersSchema>;

export const pauseRequestSchema = z
  .strictObject({ reason: text(1024).optional() })
  .meta({ id: 'PauseRequest' });
export type PauseRequest = z.infer<typeof pauseRequestSchema>;

const pauseSchema = z.object({ by: z.string(), at: timeSchema, reason: z.string().optional() });
export type Pause = z.infer<typeof pauseSchema>;

export const pauseStateSchema = pauseSchema
  .partial()
  .extend({ paused: z.boolean() })
  .meta({ id: 'PauseState' });
export type PauseState = z.infer<typeof pauseStateSchema>;

export const holdSchema = z
  .object({
    account: z.string(),
    agent: z.string(),
    model: z
      .string()
      .optional()
      .describe('Set if only this model is held. `default` stands for tasks that name none.'),
    reason: holdReasonSchema,
    error: z.string(),
    until: timeSchema,
  })
  .meta({ id: 'Hold' });
export type Hold = z.infer<typeof holdSchema>;

/** Names one hold. With no `model`, it is the one on all of the agent's models. */
export type HoldScope = Pick<Hold, 'account' | 'agent' | 'model'>;

export const holdScopeQuerySchema = z
  .strictObject({
    account: z.string().max(1024).optional().describe('With `agent`, it names one hold to lift.'),
    agent: z.string().max(64).optional(),
    model: z.string().max(1024).optional().describe('Only for a hold that has one.'),
  })
  .refine((query) => Object.keys(query).length === 0 || (query.account && query.agent), {
    path: ['agent'],
    message: 'one hold is named by both account and agent. Give both',
  });

export const agentInfoSchema = z
  .object({
    type: z.string(),
    options: z.array(agentOptionSchema),
    runners: z.int().describe('How many live runners offer it.'),
  })
  .meta({ id: 'AgentInfo' });
export type AgentInfo = z.infer<typeof agentInfoSchema>;

// What clients see of the fleet: its runners, its holds and its agent types.
import { z } from 'zod';
import { holdReasonSchema } from '../task/reasons.ts';
import { timeSchema } from '../task/schema.ts';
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

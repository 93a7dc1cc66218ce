import { z } from 'zod';
import type { Agent, AgentChoice } from '../task/schema.ts';

/** How an agent's stdout is decoded. */
export const formatSchema = z.enum(['claude', 'codex', 'gemini', 'text', 'acp']);
export type Format = z.infer<typeof formatSchema>;

export const agentOptionSchema = z.enum([
  'model',
  'max_turns',
  'max_budget_usd',
  'allowed_tools',
  'system_prompt',
]);
export type AgentOption = z.infer<typeof agentOptionSchema>;

/** A type also names a queue and a metric label. */
export const agentTypeSchema = z
  .string()
  .regex(
    /^[A-Za-z0-9][\w.-]{0,63}$/,
    'must be 1 to 64 letters, digits, dots, dashes or underscores',
  );

export const DEFAULT_AGENT = 'claude';

/** The options that each built-in type honours. Tasks for these are accepted before any runner starts. */
export const BUILT_IN_AGENTS = {
  claude: ['model', 'max_turns', 'max_budget_usd', 'allowed_tools', 'system_prompt'],
  codex: ['model', 'system_prompt'],
  gemini: ['model', 'max_turns', 'allowed_tools', 'system_prompt'],
  opencode: ['model', 'system_prompt'],
  demo: [],
} as const satisfies Record<string, readonly AgentOption[]>;

/** The options that each known type honours. */
export type AgentTypes = ReadonlyMap<string, readonly AgentOption[]>;

/** Each choice names its own model. The other options hold whichever of them runs. */
export function agentFaults(agent: Agent, types: AgentTypes): { field: string; message: string }[] {
  const choices = [agent, ...(agent.fallback ?? [])];
  return choices.flatMap(({ type, model }, index) => {
    const path = index === 0 ? 'agent' : `agent.fallback.${index - 1}`;
    const honoured = types.get(type);
    if (!honoured) {
      const known = [...types.keys()].join(', ');
      const message = `no runner has ever offered ${type}. Use one of ${known}, or first start a runner that has it`;
      return [{ field: `${path}.type`, message }];
    }
    const wanted = { ...agent, model };
    return agentOptionSchema.options
      .filter((option) => wanted[option] !== undefined && !honoured.includes(option))
      .map((option) => ({
        field: option === 'model' ? `${path}.model` : `agent.${option}`,
        message: `${index === 0 ? type : `the fallback ${type}`} cannot honour it. Remove it, or choose another agent`,
      }));
  });
}

/** The same for a task's reviewer, which by default is of the author's type. */
export function reviewerFaults(
  author: Pick<Agent, 'type'>,
  review: Partial<AgentChoice> | undefined,
  types: AgentTypes,
): { field: string; message: string }[] {
  if (!review?.type && !review?.model) return [];
  const faults = agentFaults({ type: review.type ?? author.type, model: review.model }, types);
  return faults.map(({ field, message }) => ({ field: field.replace('agent', 'review'), message }));
}

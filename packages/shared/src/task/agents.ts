import { z } from 'zod';

/** How an agent's stdout is decoded. */
export const formatSchema = z.enum(['claude', 'codex', 'gemini', 'text']);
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

/** The options that each built-in type honours. Tasks for these are accepted before any runner starts. */
export const BUILT_IN_AGENTS = {
  claude: ['model', 'max_turns', 'max_budget_usd', 'allowed_tools', 'system_prompt'],
  codex: ['model', 'system_prompt'],
  gemini: ['model', 'max_turns', 'allowed_tools', 'system_prompt'],
  demo: [],
} as const satisfies Record<string, readonly AgentOption[]>;

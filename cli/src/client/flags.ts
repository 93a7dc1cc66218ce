// From what a person typed to the API's fields.
import { buffer } from 'node:stream/consumers';
import type { AgentChoice, CreateTask, Overrides, Priority } from '@debrief/shared/client';
import { decodeTextStrictly } from '@debrief/shared/util';

export interface OverrideFlags {
  agent?: string;
  model?: string;
  maxTurns?: number;
  maxBudgetUsd?: number;
  allowedTools?: string[];
  systemPrompt?: string;
  fallback?: AgentChoice[];
  timeoutSeconds?: number;
}

export interface TaskFlags extends OverrideFlags {
  name?: string;
  tag?: string[];
  metadata?: Record<string, string>;
  /** False with --no-repo. */
  repo?: string | false;
  ref?: string;
  push?: boolean;
  setup?: string;
  verify?: string;
  verifyRetries?: number;
  priority?: Priority;
  maxAttempts?: number;
  dependsOn?: string[];
  startFrom?: string;
}

export function overridesOf(flags: OverrideFlags): Overrides {
  const agent = given({
    type: flags.agent,
    model: flags.model,
    max_turns: flags.maxTurns,
    max_budget_usd: flags.maxBudgetUsd,
    allowed_tools: flags.allowedTools,
    system_prompt: flags.systemPrompt,
    fallback: flags.fallback,
  });
  return { agent, timeout_seconds: flags.timeoutSeconds };
}

/** Every field but the instructions and the repository. */
export function fieldsOf(flags: TaskFlags): Partial<CreateTask> {
  return {
    ...overridesOf(flags),
    name: flags.name,
    tags: flags.tag,
    metadata: flags.metadata,
    setup: flags.setup,
    verify: flags.verify,
    verify_retries: flags.verifyRetries,
    priority: flags.priority,
    max_attempts: flags.maxAttempts,
    depends_on: flags.dependsOn,
    start_from: flags.startFrom,
  };
}

/** Words need no quotes, and `-` reads stdin. */
export async function textOf(words: string[]): Promise<string> {
  const text = words.join(' ');
  if (text !== '-') return text;
  return decodeTextStrictly(await buffer(process.stdin), 'The input on stdin').trimEnd();
}

/** The fields that have a value, or nothing if none has. */
export function given<Fields extends object>(fields: Fields): Partial<Fields> | undefined {
  const entries = Object.entries(fields).filter(([, value]) => value !== undefined);
  return entries.length > 0 ? (Object.fromEntries(entries) as Partial<Fields>) : undefined;
}

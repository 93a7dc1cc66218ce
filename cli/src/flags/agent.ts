// The flags that choose and limit the agent. `run`, `say` and `retry` all take them.
import type { AgentChoice, Overrides } from '@debrief/shared/client';
import type { Command } from 'commander';
import { commaList, definedFields, number } from './values.ts';

export interface AgentFlags {
  agent?: string;
  model?: string;
  maxTurns?: number;
  maxBudgetUsd?: number;
  allowedTools?: string[];
  systemPrompt?: string;
  fallback?: AgentChoice[];
  timeoutSeconds?: number;
}

export function addAgentFlags(command: Command): Command {
  return command
    .optionsGroup('Agent:')
    .option(
      '-a, --agent <type>',
      "claude (a new task's default), codex, gemini, opencode, demo, or your own",
    )
    .option('-m, --model <name>', 'the model, as that agent names it')
    .option('--max-turns <n>', 'stop after this many turns', number)
    .option('--max-budget-usd <dollars>', 'stop at this cost, over all runs', number)
    .option(
      '--allowed-tools <tools>',
      'the only tools it may use; comma-separated or repeated',
      commaList,
    )
    .option('--system-prompt <text>', 'text to add to its system prompt')
    .option(
      '--fallback <type[:model]>',
      'an agent to use when this one is held; repeatable',
      fallbacks,
    )
    .option('--timeout-seconds <n>', 'the limit for one run (at first, 3600)', number);
}

export function agentFields(flags: AgentFlags): Pick<Overrides, 'agent' | 'timeout_seconds'> {
  const agent = definedFields({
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

function fallbacks(text: string, earlier: AgentChoice[] = []): AgentChoice[] {
  const [type = '', ...model] = text.split(':');
  return [...earlier, { type, model: model.join(':') || undefined }];
}

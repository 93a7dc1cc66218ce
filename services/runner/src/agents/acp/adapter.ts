// Any agent that speaks the Agent Client Protocol. To the rest of the runner it is a program that
// reads stdin and prints events, as the CLIs are: bin/acp-bridge.ts holds the two-way conversation.
import { BUILT_IN_AGENTS } from '@debrief/shared/fleet';
import type { Argv } from '../../processes/place.ts';
import { programCommand } from '../../processes/programs.ts';
import { type AgentAdapter, type Cli, ENV_PREFIXES, type Launch, type Turn } from '../adapter.ts';
import { promptFor } from '../prompt/compose.ts';
import { askServer, howToAskByTool, toAsked } from '../questions.ts';
import type { Plan } from './plan.ts';

/** Each agent puts a prefix of its own before an MCP tool's name. */
const HOW_TO_ASK = howToAskByTool('ask_question').replace(
  ' with ',
  ' of the MCP server `debrief`, whatever prefix its name has, with ',
);

/** Each run starts afresh, with the history. `cli` names a known CLI whose variables it gets. */
export function acpAdapter(type: string, command: Argv, cli?: Cli): AgentAdapter {
  return {
    type,
    format: 'acp',
    cli,
    options: BUILT_IN_AGENTS.opencode,
    envPrefixes: cli ? ENV_PREFIXES[cli] : [],
    command,
    prepare: async (turn) => launchBridge(turn, { command }),
  };
}

/** `passageIds` are those that a resumed conversation already holds. */
export function launchBridge(
  turn: Turn,
  agent: Pick<Plan, 'command' | 'resume' | 'save'>,
  passageIds?: Set<string>,
): Launch {
  const server = askServer(turn.scratch);
  const plan: Plan = {
    ...agent,
    prompt: promptFor(turn, HOW_TO_ASK, passageIds),
    model: turn.options.model,
    secrets: turn.secrets ?? [],
    askServer: server.launch,
  };
  return {
    argv: programCommand('acp-bridge'),
    stdin: JSON.stringify(plan),
    env: {},
    // Without this, an agent that calls each session "1" would have its last run's cost taken off.
    findConversation: async () => undefined,
    findQuestion: async () => toAsked(await server.questions()),
  };
}

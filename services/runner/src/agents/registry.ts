import { resolve } from 'node:path';
import { BUILT_IN_AGENTS } from '@debrief/shared/task/agents';
import which from 'which';
import { programCommand } from '../programs.ts';
import type { AgentAdapter } from './adapter.ts';
import { readAgentsFile } from './agents-file.ts';
import { claudeAdapter } from './claude/adapter.ts';
import { codexAdapter } from './codex/adapter.ts';
import { commandAdapter } from './command.ts';
import { geminiAdapter } from './gemini/adapter.ts';

/** By the name of the program. */
const CLI_ADAPTERS = { claude: claudeAdapter, codex: codexAdapter, gemini: geminiAdapter };

/** The agents that a runner offers: the CLIs on its PATH, the demo, and the operator's commands. */
export async function loadAgents(options: {
  path: string | undefined;
  agentsFile: string | undefined;
}): Promise<AgentAdapter[]> {
  return [
    ...(options.path ? await installedClis(options.path) : []),
    { ...commandAdapter('demo', programCommand('demo'), 'text'), options: BUILT_IN_AGENTS.demo },
    ...(options.agentsFile ? await readAgentsFile(options.agentsFile) : []),
  ];
}

async function installedClis(path: string): Promise<AgentAdapter[]> {
  const adapters: AgentAdapter[] = [];
  for (const [name, createAdapter] of Object.entries(CLI_ADAPTERS)) {
    const program = await which(name, { path, nothrow: true });
    // A relative entry of PATH would otherwise be looked up in the workspace.
    if (program) adapters.push(createAdapter(resolve(program)));
  }
  return adapters;
}

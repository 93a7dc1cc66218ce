import { resolve } from 'node:path';
import { BUILT_IN_AGENTS } from '@debrief/shared/fleet';
import which from 'which';
import { programCommand } from '../processes/programs.ts';
import { openCodeAdapter } from './acp/opencode.ts';
import { type AgentAdapter, ENV_PREFIXES } from './adapter.ts';
import { readAgentsFile } from './agents-file.ts';
import { prepareClaude } from './claude/adapter.ts';
import { prepareCodex } from './codex/adapter.ts';
import { commandAdapter } from './command.ts';
import { prepareGemini } from './gemini/adapter.ts';

/** A CLI's type is also the name of its program and of its format. */
const CLIS = [
  { type: 'claude', prepare: prepareClaude },
  { type: 'codex', prepare: prepareCodex },
  { type: 'gemini', prepare: prepareGemini },
] as const;

/** The agents that a runner offers: the CLIs on its PATH, the demo, and the operator's commands. */
export async function loadAgents(options: {
  path: string | undefined;
  agentsFile: string | undefined;
}): Promise<AgentAdapter[]> {
  const own = options.agentsFile ? await readAgentsFile(options.agentsFile) : [];
  const installed = options.path ? await installedClis(options.path) : [];
  return [
    ...installed.filter(({ type }) => !own.some((command) => command.type === type)),
    { ...commandAdapter('demo', programCommand('demo'), 'text'), options: BUILT_IN_AGENTS.demo },
    ...own,
  ];
}

async function installedClis(path: string): Promise<AgentAdapter[]> {
  const adapters: AgentAdapter[] = [];
  for (const { type, prepare } of CLIS) {
    const found = await which(type, { path, nothrow: true });
    if (!found) continue;
    // A relative entry of PATH would otherwise be looked up in the workspace.
    const program = resolve(found);
    adapters.push({
      type,
      format: type,
      cli: type,
      options: BUILT_IN_AGENTS[type],
      envPrefixes: ENV_PREFIXES[type],
      prepare: (turn) => prepare(program, turn),
    });
  }
  const openCode = await which('opencode', { path, nothrow: true });
  return openCode ? [...adapters, openCodeAdapter(resolve(openCode))] : adapters;
}

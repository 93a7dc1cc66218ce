// The faults that only the server can tell, found before any task is sent.
import type { AgentInfo, Client, CreateTask } from '@debrief/shared/client';
import { UserError } from '@debrief/shared/errors';
import { agentOptionSchema } from '@debrief/shared/task/agents';
import { ID_PREFIX, resolveId } from '../client/ids.ts';
import type { Planned } from './plan.ts';

export interface Checked {
  /** The whole id for each prefix that names a task outside the batch. */
  ids: Map<string, string>;
  faults: string[];
}

export async function check(client: Client, tasks: Planned[]): Promise<Checked> {
  const { data: agents } = await client.listAgents();
  const keys = new Set(tasks.map(({ key }) => key));
  const earlierKeys = new Set<string>();
  const ids = new Map<string, string>();
  const faults: string[] = [];

  const referenceFault = async (name: string): Promise<string | undefined> => {
    if (earlierKeys.has(name) || ids.has(name)) return undefined;
    if (keys.has(name)) return `"${name}" must come earlier in the file`;
    if (!ID_PREFIX.test(name)) return `"${name}" is neither a task id nor the key of an entry`;
    try {
      ids.set(name, await resolveId(client, name));
      return undefined;
    } catch (error) {
      if (error instanceof UserError) return error.message;
      throw error;
    }
  };

  for (const { place, key, request } of tasks) {
    faults.push(...agentFaults(request, agents).map((fault) => place + fault));
    for (const field of ['depends_on', 'start_from'] as const) {
      for (const name of [request[field] ?? []].flat()) {
        const fault = await referenceFault(name);
        if (fault) faults.push(`${place}${field}: ${fault}`);
      }
    }
    if (key === undefined) continue;
    if (earlierKeys.has(key)) faults.push(`${place}key: an earlier entry is also called "${key}"`);
    earlierKeys.add(key);
  }
  return { ids, faults };
}

function agentFaults({ agent = {} }: CreateTask, agents: AgentInfo[]): string[] {
  const choices = [
    { field: 'agent.type', ...agent, type: agent.type ?? 'claude' },
    ...(agent.fallback ?? []).map((choice) => ({
      field: 'agent.fallback',
      ...agent,
      model: undefined,
      ...choice,
    })),
  ];
  return choices.flatMap((choice) => {
    const known = agents.find(({ type }) => type === choice.type);
    if (!known) {
      const types = agents.map(({ type }) => type).join(', ');
      return `${choice.field}: no runner has offered "${choice.type}". Use one of: ${types}`;
    }
    return agentOptionSchema.options
      .filter((option) => choice[option] !== undefined && !known.options.includes(option))
      .map((option) => `agent.${option}: ${choice.type} cannot honour it. Remove it`);
  });
}

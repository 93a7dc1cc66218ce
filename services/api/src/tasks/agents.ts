// Which agent types exist, and what each can honour.
import type { Store } from '@debrief/shared/store/connect';
import { listOfferedAgentTypes } from '@debrief/shared/store/runners';
import { type AgentOption, agentOptionSchema, BUILT_IN_AGENTS } from '@debrief/shared/task/agents';
import type { Agent } from '@debrief/shared/task/schema';
import { type Fault, invalid } from '../http/problem.ts';
import { cached } from '../sharing.ts';

const MAX_AGE_MS = 5000;

type Types = ReadonlyMap<string, readonly AgentOption[]>;

export interface AgentCatalog {
  /** The built-in types, and every one that a runner has ever offered. */
  list(): Promise<Types>;
  /** Throws a 400 for an unknown type, or for an option that would be ignored. */
  check(agent: Agent): Promise<void>;
  fleetChanged(): void;
}

export function createAgentCatalog(store: Store): AgentCatalog {
  const types = cached(MAX_AGE_MS, async (): Promise<Types> => {
    const offered = await listOfferedAgentTypes(store);
    return new Map<string, readonly AgentOption[]>([
      ...Object.entries(BUILT_IN_AGENTS),
      ...offered.map(({ type, options }) => [type, options] as const),
    ]);
  });

  return {
    list: () => types.refresh(),
    fleetChanged: () => types.clear(),
    async check(agent) {
      if (faultsOf(agent, await types.get()).length === 0) return;
      // A runner may have offered the type a moment ago.
      const faults = faultsOf(agent, await types.refresh());
      if (faults.length > 0) throw invalid(faults);
    },
  };
}

/** Each choice names its own model. The other options hold whichever of them runs. */
function faultsOf(agent: Agent, types: Types): Fault[] {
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

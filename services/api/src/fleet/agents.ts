// Which agent types exist, and what each can honour.
import { listOfferedAgentTypes, type Store } from '@debrief/shared/store';
import {
  agentFaults,
  type AgentOption,
  type AgentTypes,
  BUILT_IN_AGENTS,
  reviewerFaults,
} from '@debrief/shared/fleet';
import type { AgentChoice } from '@debrief/shared/client';
import type { Agent } from '@debrief/shared/task';
import { cached } from '../cache.ts';
import { type FieldError, invalid } from '../http/problem.ts';

const MAX_AGE_MS = 5000;

export interface AgentCatalog {
  /** The built-in types, and every one that a runner has ever offered. */
  list(): Promise<AgentTypes>;
  /** Throws a 400 for an unknown type, or for an option that would be ignored. `prefix` begins its field. */
  check(agent: Agent, prefix?: string): Promise<void>;
  /** The same, for the agent that `review` names. */
  checkReviewer(
    agent: Agent,
    review: Partial<AgentChoice> | undefined,
    prefix?: string,
  ): Promise<void>;
  fleetChanged(): void;
}

export function createAgentCatalog(store: Store): AgentCatalog {
  const types = cached(MAX_AGE_MS, async (): Promise<AgentTypes> => {
    const offered = await listOfferedAgentTypes(store);
    return new Map<string, readonly AgentOption[]>([
      ...Object.entries(BUILT_IN_AGENTS),
      ...offered.map(({ type, options }) => [type, options] as const),
    ]);
  });

  async function refuseFaults(
    find: (known: AgentTypes) => FieldError[],
    prefix = '',
  ): Promise<void> {
    if (find(await types.get()).length === 0) return;
    // A runner may have offered the type a moment ago.
    const faults = find(await types.refresh());
    if (faults.length === 0) return;
    throw invalid(faults.map(({ field, message }) => ({ field: prefix + field, message })));
  }

  return {
    list: () => types.refresh(),
    fleetChanged: () => types.clear(),
    check: (agent, prefix) => refuseFaults((known) => agentFaults(agent, known), prefix),
    checkReviewer: (agent, review, prefix) =>
      refuseFaults((known) => reviewerFaults(agent, review, known), prefix),
  };
}

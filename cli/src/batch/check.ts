// The faults that only the server can tell, found before any task is sent.
import type { Client } from '@debrief/shared/client';
import { UserError } from '@debrief/shared/util';
import { agentFaults, DEFAULT_AGENT, reviewerFaults } from '@debrief/shared/fleet';
import { ID_PREFIX, resolveId } from '../client/ids.ts';
import type { Planned } from './plan.ts';

export interface Checked {
  /** The whole id for each prefix that names a task outside the batch. */
  ids: Map<string, string>;
  faults: string[];
}

export async function check(client: Client, tasks: Planned[]): Promise<Checked> {
  const { data: agents } = await client.listAgents();
  const types = new Map(agents.map(({ type, options }) => [type, options]));
  const projects = tasks.some(({ request }) => request.project)
    ? (await client.listProjects()).data
    : [];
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
    if (request.project && !projects.some(({ name }) => name === request.project)) {
      faults.push(
        `${place}project: there is no project ${request.project} that this token can see`,
      );
    }
    const agent = { ...request.agent, type: request.agent?.type ?? DEFAULT_AGENT };
    faults.push(
      ...[...agentFaults(agent, types), ...reviewerFaults(agent, request.review, types)].map(
        ({ field, message }) => `${place}${field}: ${message}`,
      ),
    );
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

import {
  countSummarizing,
  deleteHolds,
  listHoldsInForce,
  listLiveRunners,
  listLiveSummarizers,
} from '@debrief/shared/store';
import {
  agentInfoSchema,
  holdSchema,
  holdScopeQuerySchema,
  runnerSchema,
  summarizersSchema,
} from '@debrief/shared/fleet';
import { describeRunners } from '../fleet/runners.ts';
import { audit } from '../http/audit.ts';
import { endpoint } from '../http/endpoint.ts';
import { pageSchema, wholeList } from '../http/paging.ts';

const agents = endpoint(
  {
    name: 'listAgents',
    method: 'get',
    path: '/api/agents',
    summary: 'List the agent types that a task may name',
    access: 'viewer',
    reply: {
      description: 'Each with the options it honours.',
      schema: pageSchema(agentInfoSchema),
    },
  },
  async ({ api }) => {
    const [types, live] = await Promise.all([
      api.agents.list(),
      listLiveRunners(api.backend.store),
    ]);
    return wholeList(
      [...types].map(([type, options]) => ({
        type,
        options: [...options],
        runners: live.filter((runner) => runner.agents.includes(type)).length,
      })),
    );
  },
);

const runners = endpoint(
  {
    name: 'listRunners',
    method: 'get',
    path: '/api/runners',
    summary: 'List the live runners',
    access: 'admin',
    reply: { description: 'All of them.', schema: pageSchema(runnerSchema) },
  },
  async ({ api }) => wholeList(await describeRunners(api.backend.store)),
);

const summarizers = endpoint(
  {
    name: 'listSummarizers',
    method: 'get',
    path: '/api/summarizers',
    summary: 'List the live summarizers',
    access: 'admin',
    reply: { description: 'All of them, and their backlog.', schema: summarizersSchema },
  },
  async ({
    api: {
      backend: { store },
    },
  }) => {
    const [data, backlog] = await Promise.all([
      listLiveSummarizers(store),
      countSummarizing(store),
    ]);
    return { data, backlog };
  },
);

const holds = endpoint(
  {
    name: 'listHolds',
    method: 'get',
    path: '/api/holds',
    summary: 'List the holds in force',
    access: 'admin',
    reply: { description: 'All of them.', schema: pageSchema(holdSchema) },
  },
  async ({ api }) => wholeList(await listHoldsInForce(api.backend.store)),
);

const liftHolds = endpoint(
  {
    name: 'deleteHolds',
    method: 'delete',
    path: '/api/holds',
    summary: 'Lift every hold, or one',
    access: 'admin',
    query: holdScopeQuerySchema,
    reply: { status: 204, description: 'The tasks behind them can start at once.' },
  },
  async (call) => {
    const { backend } = call.api;
    const { account, agent, model } = call.query;
    const only = account && agent ? { account, agent, model } : undefined;
    await deleteHolds(backend.store, only);
    audit(call, 'lifted the holds', only);
    backend.wake('fleet', {});
  },
);

export const fleetEndpoints = [agents, runners, summarizers, holds, liftHolds];

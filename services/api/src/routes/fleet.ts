import { deleteHolds, listHoldsInForce, listLiveRunners } from '@debrief/shared/store';
import { agentInfoSchema, holdSchema, runnerSchema } from '@debrief/shared/task';
import { describeRunners } from '../fleet/runners.ts';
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
    summary: 'Lift every hold',
    access: 'admin',
    reply: { status: 204, description: 'The tasks behind them can start at once.' },
  },
  async ({ api: { backend } }) => {
    await deleteHolds(backend.store);
    backend.wake('fleet', {});
  },
);

export const fleetEndpoints = [agents, runners, holds, liftHolds];

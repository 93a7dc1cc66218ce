import { usageQuerySchema, usageRowSchema } from '@debrief/shared/project';
import { measureUsage } from '@debrief/shared/store';
import { endpoint } from '../http/endpoint.ts';
import { pageSchema, wholeList } from '../http/paging.ts';

const usage = endpoint(
  {
    name: 'getUsage',
    method: 'get',
    path: '/api/usage',
    summary: "Add up the runs, cost and tokens of the token's projects",
    access: 'viewer',
    query: usageQuerySchema,
    reply: { description: 'One row for each key, in order.', schema: pageSchema(usageRowSchema) },
  },
  async ({ api, caller, query }) =>
    wholeList(await measureUsage(api.backend.store, caller.scope, query)),
);

export const usageEndpoints = [usage];

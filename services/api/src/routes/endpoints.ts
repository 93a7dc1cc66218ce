import { z } from 'zod';
import { type Endpoint, endpoint } from '../http/endpoint.ts';
import { describeApi } from '../openapi.ts';
import { actionEndpoints } from './actions.ts';
import { artifactEndpoints } from './artifacts.ts';
import { attachmentEndpoints } from './attachments.ts';
import { controlEndpoints } from './controls.ts';
import { eventEndpoints } from './events.ts';
import { fleetEndpoints } from './fleet.ts';
import { historyEndpoints } from './history.ts';
import { monitoringEndpoints } from './monitoring.ts';
import { projectEndpoints } from './projects.ts';
import { resultEndpoints } from './results.ts';
import { sessionEndpoints } from './session.ts';
import { taskEndpoints } from './tasks.ts';
import { tokenEndpoints } from './tokens.ts';
import { usageEndpoints } from './usage.ts';

const openApi = endpoint(
  {
    name: 'getOpenApi',
    method: 'get',
    path: '/api/openapi.json',
    summary: 'Get this document',
    access: 'viewer',
    reply: { description: 'OpenAPI 3.1.', schema: z.looseObject({ openapi: z.string() }) },
  },
  () => ({ ...describeApi(ENDPOINTS) }),
);

export const ENDPOINTS: Endpoint[] = [
  ...taskEndpoints,
  ...actionEndpoints,
  ...historyEndpoints,
  ...artifactEndpoints,
  ...attachmentEndpoints,
  ...resultEndpoints,
  ...eventEndpoints,
  ...fleetEndpoints,
  ...controlEndpoints,
  ...projectEndpoints,
  ...usageEndpoints,
  ...tokenEndpoints,
  ...sessionEndpoints,
  ...monitoringEndpoints,
  openApi,
];

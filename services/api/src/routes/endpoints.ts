import type { Endpoint } from '../http/endpoint.ts';
import { actionEndpoints } from './actions.ts';
import { artifactEndpoints } from './artifacts.ts';
import { eventEndpoints } from './events.ts';
import { fleetEndpoints } from './fleet.ts';
import { operationEndpoints } from './operations.ts';
import { sessionEndpoints } from './session.ts';
import { taskEndpoints } from './tasks.ts';

export const ENDPOINTS: Endpoint[] = [
  ...taskEndpoints,
  ...actionEndpoints,
  ...artifactEndpoints,
  ...eventEndpoints,
  ...fleetEndpoints,
  ...sessionEndpoints,
  ...operationEndpoints,
];

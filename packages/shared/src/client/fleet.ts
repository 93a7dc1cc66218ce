import type { AgentInfo, Hold, Runner } from '../fleet/schema.ts';
import type { Page } from '../task/replies.ts';
import type { Transport } from './transport.ts';

export interface FleetMethods {
  listAgents(): Promise<Page<AgentInfo>>;
  listRunners(): Promise<Page<Runner>>;
  listHolds(): Promise<Page<Hold>>;
  deleteHolds(): Promise<void>;
}

export function fleetMethods({ json, noReply }: Transport): FleetMethods {
  return {
    listAgents: () => json('GET', '/api/agents'),
    listRunners: () => json('GET', '/api/runners'),
    listHolds: () => json('GET', '/api/holds'),
    deleteHolds: () => noReply('DELETE', '/api/holds'),
  };
}

import type {
  AgentInfo,
  Hold,
  HoldScope,
  PauseRequest,
  PauseState,
  Runner,
  Summarizers,
} from '../fleet/schema.ts';
import type { Page } from '../task/replies.ts';
import type { Transport } from './transport.ts';

export interface FleetMethods {
  listAgents(): Promise<Page<AgentInfo>>;
  listRunners(): Promise<Page<Runner>>;
  /** Resolves once the runner can start nothing more. `tasks` are those that it still runs. */
  drainRunner(name: string): Promise<Runner>;
  resumeRunner(name: string): Promise<Pick<Runner, 'name' | 'draining'>>;
  listSummarizers(): Promise<Summarizers>;
  pause(request?: PauseRequest): Promise<PauseState>;
  getPause(): Promise<PauseState>;
  resume(): Promise<void>;
  listHolds(): Promise<Page<Hold>>;
  /** Lifts every hold, or only this one. */
  deleteHolds(only?: HoldScope): Promise<void>;
}

export function fleetMethods({ json, noReply }: Transport): FleetMethods {
  return {
    listAgents: () => json('GET', '/api/agents'),
    listRunners: () => json('GET', '/api/runners'),
    drainRunner: (name) => json('POST', `/api/runners/${encodeURIComponent(name)}/drain`),
    resumeRunner: (name) => json('POST', `/api/runners/${encodeURIComponent(name)}/resume`),
    listSummarizers: () => json('GET', '/api/summarizers'),
    pause: (body) => json('PUT', '/api/pause', { body }),
    getPause: () => json('GET', '/api/pause'),
    resume: () => noReply('DELETE', '/api/pause'),
    listHolds: () => json('GET', '/api/holds'),
    deleteHolds: (only) =>
      noReply('DELETE', '/api/holds', {
        query: only && { account: only.account, agent: only.agent, model: only.model },
      }),
  };
}

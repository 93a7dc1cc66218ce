import type { Page } from '../task/replies.ts';
import type { LogQuery } from '../task/requests.ts';
import type { Run } from '../task/run.ts';
import { type Transport, taskPath } from './transport.ts';

export interface ArtifactMethods {
  listRuns(id: string): Promise<Page<Run>>;
  /** These three can be large, so the body is left for the caller to stream. */
  getLog(id: string, query?: LogQuery): Promise<Response>;
  getDiff(id: string): Promise<Response>;
  getBundle(id: string): Promise<Response>;
  /** The file in which the agent's CLI keeps it. Its headers are `Agent-Type` and `Session-Id`. */
  getConversation(id: string): Promise<Response>;
}

export function artifactMethods({ json, send }: Transport): ArtifactMethods {
  return {
    listRuns: (id) => json('GET', taskPath(id, '/runs')),
    getLog: (id, query) => send('GET', taskPath(id, '/log'), { query }),
    getDiff: (id) => send('GET', taskPath(id, '/diff')),
    getBundle: (id) => send('GET', taskPath(id, '/bundle')),
    getConversation: (id) => send('GET', taskPath(id, '/conversation')),
  };
}

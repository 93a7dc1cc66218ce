import type { CreateToken, NewToken, Project, PutProject, Token } from '../project/schema.ts';
import type { UsageQuery, UsageRow } from '../project/usage.ts';
import type { Page } from '../task/replies.ts';
import type { Transport } from './transport.ts';

interface PutOptions {
  credentials?: 'keep';
  /** An `etag` from `getProjectWithEtag`. If the project has been stored since, the reply is a 412. */
  ifMatch?: string;
  /** If the project exists, the reply is a 412. */
  ifNoneMatch?: '*';
}

export interface ProjectMethods {
  /** Creates the project, or replaces it whole. */
  putProject(name: string, project: PutProject, options?: PutOptions): Promise<Project>;
  getProject(name: string): Promise<Project>;
  getProjectWithEtag(name: string): Promise<{ project: Project; etag?: string }>;
  listProjects(): Promise<Page<Project>>;
  deleteProject(name: string): Promise<void>;
  getUsage(query?: UsageQuery): Promise<Page<UsageRow>>;
  /** The reply is the only one that holds the secret. */
  createToken(token: CreateToken): Promise<NewToken>;
  listTokens(): Promise<Page<Token>>;
  deleteToken(name: string): Promise<void>;
}

export function projectMethods({ send, json, noReply }: Transport): ProjectMethods {
  const projectPath = (name: string): string => `/api/projects/${encodeURIComponent(name)}`;
  return {
    putProject: (name, body, { credentials, ifMatch, ifNoneMatch } = {}) =>
      json('PUT', projectPath(name), {
        body,
        query: { credentials },
        headers: { 'if-match': ifMatch, 'if-none-match': ifNoneMatch },
      }),
    getProject: (name) => json('GET', projectPath(name)),
    async getProjectWithEtag(name) {
      const reply = await send('GET', projectPath(name));
      const etag = reply.headers.get('etag') ?? undefined;
      return { project: (await reply.json()) as Project, etag };
    },
    listProjects: () => json('GET', '/api/projects'),
    deleteProject: (name) => noReply('DELETE', projectPath(name)),
    getUsage: (query) => json('GET', '/api/usage', { query }),
    createToken: (body) => json('POST', '/api/tokens', { body }),
    listTokens: () => json('GET', '/api/tokens'),
    deleteToken: (name) => noReply('DELETE', `/api/tokens/${encodeURIComponent(name)}`),
  };
}

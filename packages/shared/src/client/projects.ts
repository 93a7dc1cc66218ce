import type { CreateToken, NewToken, Project, PutProject, Token } from '../project/schema.ts';
import type { UsageQuery, UsageRow } from '../project/usage.ts';
import type { Page } from '../task/replies.ts';
import type { Transport } from './transport.ts';

export interface ProjectMethods {
  /** Creates the project, or replaces it whole. */
  putProject(
    name: string,
    project: PutProject,
    options?: { credentials?: 'keep' },
  ): Promise<Project>;
  getProject(name: string): Promise<Project>;
  listProjects(): Promise<Page<Project>>;
  deleteProject(name: string): Promise<void>;
  getUsage(query?: UsageQuery): Promise<Page<UsageRow>>;
  /** The reply is the only one that holds the secret. */
  createToken(token: CreateToken): Promise<NewToken>;
  listTokens(): Promise<Page<Token>>;
  deleteToken(name: string): Promise<void>;
}

export function projectMethods({ json, noReply }: Transport): ProjectMethods {
  const projectPath = (name: string): string => `/api/projects/${encodeURIComponent(name)}`;
  return {
    putProject: (name, body, query) => json('PUT', projectPath(name), { body, query }),
    getProject: (name) => json('GET', projectPath(name)),
    listProjects: () => json('GET', '/api/projects'),
    deleteProject: (name) => noReply('DELETE', projectPath(name)),
    getUsage: (query) => json('GET', '/api/usage', { query }),
    createToken: (body) => json('POST', '/api/tokens', { body }),
    listTokens: () => json('GET', '/api/tokens'),
    deleteToken: (name) => noReply('DELETE', `/api/tokens/${encodeURIComponent(name)}`),
  };
}

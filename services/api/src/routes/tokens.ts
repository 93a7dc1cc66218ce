import {
  createTokenSchema,
  nameSchema,
  newTokenSchema,
  tokenSchema,
} from '@debrief/shared/project';
import { deleteToken, findToken, insertToken, listTokens } from '@debrief/shared/store';
import { z } from 'zod';
import type { Api } from '../api.ts';
import { hashOf, newSecret } from '../auth/tokens.ts';
import { audit } from '../http/audit.ts';
import { endpoint } from '../http/endpoint.ts';
import { pageSchema, wholeList } from '../http/paging.ts';
import { invalid, ProblemError } from '../http/problem.ts';

/** In a follow-up's `by`, these say that Debrief or a reviewer is speaking. */
const RESERVED_NAMES = ['debrief', 'review'];

const create = endpoint(
  {
    name: 'createToken',
    method: 'post',
    path: '/api/tokens',
    summary: 'Create a token',
    access: 'admin',
    body: createTokenSchema,
    reply: { status: 201, description: 'The token, with its secret.', schema: newTokenSchema },
    problems: { 409: 'Another token has that name.' },
  },
  async ({ api, caller, body: { name, role, projects = [] } }) => {
    if (RESERVED_NAMES.includes(name.toLowerCase())) {
      throw invalid([
        { field: 'name', message: 'is how Debrief signs its own words. Choose another' },
      ]);
    }
    const secret = newSecret();
    const token = {
      name,
      role,
      projects: role === 'admin' ? undefined : [...new Set(projects)],
      created_at: new Date().toISOString(),
      created_by: caller.name,
    };
    const { store } = api.backend;
    if (
      isConfigured(api, name) ||
      !(await insertToken(store, { ...token, hash: hashOf(secret) }))
    ) {
      const message = `a token is already called ${name}. Choose another name, or delete that one`;
      throw invalid([{ field: 'name', message }], 'name_taken');
    }
    audit({ api, caller }, 'token created', { token: name, role, projects: token.projects });
    return { ...token, secret };
  },
);

const list = endpoint(
  {
    name: 'listTokens',
    method: 'get',
    path: '/api/tokens',
    summary: 'List the stored tokens',
    access: 'admin',
    reply: { description: 'All but those in `DEBRIEF_TOKEN`.', schema: pageSchema(tokenSchema) },
  },
  // Parsing drops the hash.
  async ({ api }) => wholeList(tokenSchema.array().parse(await listTokens(api.backend.store))),
);

const remove = endpoint(
  {
    name: 'deleteToken',
    method: 'delete',
    path: '/api/tokens/{name}',
    summary: 'End a token, with its browser sessions and its streams',
    access: 'admin',
    params: z.object({ name: nameSchema }),
    reply: { status: 204, description: 'It no longer works.' },
    problems: { 404: 'There is no such stored token.' },
  },
  async ({ api, caller, params: { name } }) => {
    const { store } = api.backend;
    const token = await findToken(store, { name });
    if (!token) {
      const detail = isConfigured(api, name)
        ? `The token ${name} is set in DEBRIEF_TOKEN. Take it out there, and restart the API.`
        : `There is no token ${name}.`;
      throw new ProblemError('not_found', detail);
    }
    await deleteToken(store, token);
    audit({ api, caller }, 'token deleted', { token: name });
    api.revocations.announce();
  },
);

function isConfigured({ tokens }: Api, name: string): boolean {
  return tokens.some((token) => token.name === name);
}

export const tokenEndpoints = [create, list, remove];

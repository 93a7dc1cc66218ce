import { randomUUID } from 'node:crypto';
import { createClient, type Role } from '@debrief/shared/client';
import type { Cluster } from './cluster.ts';

/** A new stored token, with a client and raw requests that use it. */
export async function tokenFor(cluster: Cluster, role: Role, projects?: string[]) {
  const name = `${role}-${randomUUID().slice(0, 8)}`;
  const { secret } = await cluster.client.createToken({ name, role, projects });
  const headers = { authorization: `Bearer ${secret}` };
  return {
    name,
    secret,
    headers,
    client: createClient({ url: cluster.url, token: secret }),
    send: (method: string, path: string, body?: unknown) =>
      cluster.request(path, { method, headers, body: body ? JSON.stringify(body) : undefined }),
  };
}

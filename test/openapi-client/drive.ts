// Drives one task through the generated types. The test copies it beside them, and compiles it.
import createClient from 'openapi-fetch';
import type { paths } from './schema.js';

export async function drive(baseUrl: string, token: string, instructions: string) {
  const api = createClient<paths>({ baseUrl, headers: { authorization: `Bearer ${token}` } });
  const body = { instructions, agent: { type: 'shell' } };
  const created = await api.POST('/api/tasks', { body });
  if (created.error) throw new Error(created.error.detail);

  const path = { id: created.data.id };
  const wait = () => api.GET('/api/tasks/{id}', { params: { path, query: { wait: 55 } } });
  const { data: asked } = await wait();
  const answer = asked?.question?.items[0]?.options[1]?.label;
  await api.POST('/api/tasks/{id}/answer', { params: { path }, body: { answer } });

  // @ts-expect-error The generated types know which statuses there are.
  const refused = await api.PUT('/api/tasks/{id}/pin', { params: { path }, body: { status: '?' } });
  return { task: (await wait()).data, refusal: refused.error?.code };
}

import { request } from 'node:http';
import type { Client, Problem, Task, TaskStreamEvent } from '@debrief/shared/client';
import { expect } from '@jest/globals';

/** Checks that a reply is a well-formed problem of this status and code, and returns it. */
export async function expectProblem(
  reply: Response | Promise<Response>,
  status: number,
  code: string,
) {
  const response = await reply;
  const problem = (await response.json()) as Problem;
  expect(problem).toMatchObject({ type: 'about:blank', status, code, detail: expect.any(String) });
  expect(response.status).toBe(status);
  expect(response.headers.get('content-type')).toMatch(/^application\/problem\+json/);
  return problem;
}

export function json(method: string, body?: unknown, headers: Record<string, string> = {}) {
  return { method, headers, body: body === undefined ? undefined : JSON.stringify(body) };
}

/** The status of a request with exactly these headers, some of which `fetch` would not send. */
export function statusOf(url: string, headers: Record<string, string>, method = 'GET') {
  return new Promise<number | undefined>((resolve, reject) => {
    request(url, { method, headers }, (response) => {
      resolve(response.statusCode);
      response.destroy();
    })
      .on('error', reject)
      .end();
  });
}

/** A task's events, up to the first snapshot that meets `last`. */
export async function collectEvents(
  client: Client,
  id: string,
  { lastEventId, last = (task) => task.status !== 'working', onEvent }: CollectOptions = {},
) {
  const events: TaskStreamEvent[] = [];
  for await (const event of client.taskEvents(id, { lastEventId })) {
    events.push(event);
    await onEvent?.(event);
    if (event.event === 'task' && last(event.data)) break;
  }
  return events;
}

interface CollectOptions {
  lastEventId?: string;
  last?: (task: Task) => boolean;
  onEvent?: (event: TaskStreamEvent) => unknown;
}

export function activityIn(events: TaskStreamEvent[]) {
  return events.filter((event) => event.event !== 'task');
}

export function textIn(events: TaskStreamEvent[]) {
  return events.map((event) => (event.event === 'text' ? event.data.text : '')).join('');
}

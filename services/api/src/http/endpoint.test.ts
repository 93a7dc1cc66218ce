import { once } from 'node:events';
import type { AddressInfo } from 'node:net';
import { createLogger } from '@debrief/shared/service';
import { expect, test } from '@jest/globals';
import express from 'express';
import { z } from 'zod';
import type { Api } from '../api.ts';
import { describeApi } from '../openapi.ts';
import { endpoint, mount } from './endpoint.ts';
import { replyWithProblem } from './problem.ts';

const echo = endpoint(
  {
    name: 'echo',
    method: 'get',
    path: '/things/{name}',
    summary: 'Echo a name',
    access: 'public',
    params: z.object({ name: z.string().max(5) }),
    reply: { description: 'The name.', schema: z.string() },
  },
  ({ params }) => params.name,
);

test("a path's parameters are checked, handed to the route and documented", async () => {
  const app = express();
  mount(app, {} as Api, [echo]);
  const server = app.use(replyWithProblem(createLogger('api', 'error'))).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const get = async (name: string) =>
    (
      await fetch(`http://127.0.0.1:${(server.address() as AddressInfo).port}/things/${name}`)
    ).json();
  try {
    expect(await get('a%20b')).toBe('a b');
    expect(await get('too-long')).toMatchObject({ status: 400, errors: [{ field: 'name' }] });
  } finally {
    server.close().closeAllConnections();
  }
  expect(describeApi([echo]).paths?.[echo.path]?.get?.parameters).toMatchObject([
    { in: 'path', name: 'name' },
  ]);
});

test('a route that does not say who may call it does not start', () => {
  expect(() => endpoint({ ...echo, access: undefined as never }, () => {})).toThrow(
    'The route echo does not say who may call it',
  );
});

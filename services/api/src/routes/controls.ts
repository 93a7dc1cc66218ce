// How an operator stops work from starting: on the whole fleet, or on one runner.
import { pauseRequestSchema, pauseStateSchema, runnerSchema } from '@debrief/shared/fleet';
import { getPause } from '@debrief/shared/store';
import { z } from 'zod';
import { drainRunner, pauseFleet, resumeFleet, resumeRunner } from '../fleet/controls.ts';
import { endpoint } from '../http/endpoint.ts';

const PAUSE = { path: '/api/pause', access: 'admin' } as const;
const RUNNER = {
  method: 'post',
  access: 'admin',
  params: z.object({ name: z.string().max(200) }),
} as const;

const pause = endpoint(
  {
    ...PAUSE,
    name: 'pause',
    method: 'put',
    summary: 'Let no run start. Those in progress go on',
    body: pauseRequestSchema,
    reply: { description: 'The pause.', schema: pauseStateSchema },
  },
  async (call) => ({ paused: true, ...(await pauseFleet(call, call.body.reason)) }),
);

const readPause = endpoint(
  {
    ...PAUSE,
    name: 'getPause',
    method: 'get',
    summary: 'See whether the fleet is paused',
    reply: { description: 'If it is, also by whom and why.', schema: pauseStateSchema },
  },
  async ({ api }) => {
    const found = await getPause(api.backend.store);
    return { paused: found !== undefined, ...found };
  },
);

const resume = endpoint(
  {
    ...PAUSE,
    name: 'resume',
    method: 'delete',
    summary: 'Let runs start again',
    reply: { status: 204, description: 'The fleet is not paused.' },
  },
  resumeFleet,
);

const drain = endpoint(
  {
    ...RUNNER,
    name: 'drainRunner',
    path: '/api/runners/{name}/drain',
    summary: 'Let a runner take no more work',
    reply: { description: 'The runner, with the tasks that it still runs.', schema: runnerSchema },
    problems: { 404: 'No live runner has that name.' },
  },
  (call) => drainRunner(call, call.params.name),
);

const undrain = endpoint(
  {
    ...RUNNER,
    name: 'resumeRunner',
    path: '/api/runners/{name}/resume',
    summary: 'Let a drained runner take work again',
    reply: {
      description: 'It is not drained. It need not be running.',
      schema: runnerSchema.pick({ name: true, draining: true }),
    },
    problems: { 404: 'No live or drained runner has that name.' },
  },
  (call) => resumeRunner(call, call.params.name),
);

export const controlEndpoints = [pause, readPause, resume, drain, undrain];

import { probeRedis } from '@debrief/shared/queue';
import { Registry } from 'prom-client';
import { z } from 'zod';
import { findFault } from '../find-fault.ts';
import { endpoint } from '../http/endpoint.ts';
import { ProblemError } from '../http/problem.ts';

const okSchema = z.object({ status: z.literal('ok') });
const OK = { status: 'ok' } as const;

const health = endpoint(
  {
    name: 'getHealth',
    method: 'get',
    path: '/healthz',
    summary: 'See that the process is alive',
    access: 'public',
    reply: { description: 'It is.', schema: okSchema },
  },
  () => OK,
);

const readiness = endpoint(
  {
    name: 'getReadiness',
    method: 'get',
    path: '/readyz',
    summary: 'See that MongoDB answers, and that Redis takes jobs',
    access: 'public',
    reply: { description: 'Both do.', schema: okSchema },
    problems: { 503: 'One of them does not.' },
  },
  async ({ api: { backend } }) => {
    const faults = await Promise.all([
      findFault(backend.store.ping(), 'Debrief cannot reach MongoDB.'),
      findFault(probeRedis(backend.redis), 'Debrief cannot reach Redis.'),
    ]);
    const detail = faults.filter((fault) => fault !== undefined).join(' ');
    if (detail) throw new ProblemError('unavailable', detail);
    return OK;
  },
);

const metrics = endpoint(
  {
    name: 'getMetrics',
    method: 'get',
    path: '/metrics',
    summary: 'Get the metrics of the whole fleet',
    access: 'admin',
    reply: { description: "In Prometheus's text format.", stream: 'text/plain' },
  },
  async ({ api, res }) => {
    const text = await api.readMetrics();
    res.type(Registry.PROMETHEUS_CONTENT_TYPE).write(text);
  },
);

export const monitoringEndpoints = [health, readiness, metrics];

import express, { type Express, type RequestHandler } from 'express';
import type { Api } from './api.ts';
import { authenticate } from './auth/authenticate.ts';
import { basePathOf, stripBasePath } from './http/base-path.ts';
import { mount } from './http/endpoint.ts';
import { securityHeaders } from './http/headers.ts';
import { noSuchRoute, replyWithProblem } from './http/problem.ts';
import { identifyRequests, logOf } from './http/request-id.ts';
import { serveDashboard } from './routes/dashboard.ts';
import { ENDPOINTS } from './routes/endpoints.ts';
import { servePage } from './routes/page.ts';

export function createApp(api: Api): Express {
  const { log } = api.backend;
  const app = express().disable('x-powered-by').disable('etag');
  const open = ENDPOINTS.filter(({ access }) => access === 'public');
  const guarded = ENDPOINTS.filter(({ access }) => access !== 'public');

  app.use(identifyRequests(log));
  if (log.isLevelEnabled('debug')) app.use(logRequests());
  app.use(stripBasePath(api.publicUrl), securityHeaders);
  mount(app, api, open);
  servePage(app, basePathOf(api.publicUrl));

  app.use(authenticate(api));
  mount(app, api, guarded);
  serveDashboard(app, api);

  app.use(noSuchRoute);
  app.use(replyWithProblem());
  return app;
}

/** Neither headers nor the query are logged, since either may hold a secret. */
function logRequests(): RequestHandler {
  return ({ method, path }, res, next) => {
    const startedAt = performance.now();
    res.once('close', () => {
      const ms = Math.round(performance.now() - startedAt);
      logOf(res).debug({ method, path, status: res.statusCode, ms }, 'request');
    });
    next();
  };
}

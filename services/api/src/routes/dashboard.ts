// Bull Board. Nothing done in it can harm a task: the sweep sends again any job that is removed.
import { createBullBoard } from '@bull-board/api';
import { BullMQAdapter } from '@bull-board/api/bullMQAdapter';
import { ExpressAdapter } from '@bull-board/express';
import { SUMMARIES_QUEUE } from '@debrief/shared/queue';
import { getPause } from '@debrief/shared/store';
import { type ErrorRequestHandler, type Express, type RequestHandler, Router } from 'express';
import type { Api } from '../api.ts';
import { callerOf, requireRole } from '../auth/caller.ts';
import { pauseFleet, resumeFleet } from '../fleet/controls.ts';
import { listRunsQueues } from '../fleet/survey.ts';
import { basePathOf } from '../http/base-path.ts';
import { readJson } from '../http/body.ts';
import { forRequest } from '../http/endpoint.ts';
import { dashboardPolicy } from '../http/headers.ts';
import { ProblemError } from '../http/problem.ts';

const PATH = '/admin/queues';
const REMOTE_LINKS = /<link\b[^>]*\bhref="https?:[^>]*>/g;

export function serveDashboard(app: Express, api: Api): void {
  const { backend, agents, publicUrl } = api;
  const base = basePathOf(publicUrl);
  const serverAdapter = new ExpressAdapter().setBasePath(base + PATH);
  const uiConfig = {
    boardTitle: 'Debrief queues',
    miscLinks: [{ text: 'Debrief', url: `${base}/` }],
  };
  const board = createBullBoard({ queues: [], serverAdapter, options: { uiConfig } });

  const prepare: RequestHandler = async (req, res, next) => {
    // Bull Board would answer malformed JSON with a 500.
    req.body = await readJson(req, res);
    const queues = [...(await listRunsQueues(backend, agents)), SUMMARIES_QUEUE];
    board.replaceQueues(queues.map((name) => adapterFor(api, name)));
    // A queue may have been limited, and its tasks should say so.
    if (req.method !== 'GET') res.once('finish', () => api.queueSurvey.nudge());
    next();
  };
  app.use(PATH, signInFirst(base), adminsOnly);
  app.use(`${PATH}/api`, prepare, pauseRoutes(api));
  app.use(PATH, dashboardPolicy, withoutRemoteFonts, serverAdapter.getRouter() as Express);
}

function adapterFor({ backend, publicUrl }: Api, name: string): BullMQAdapter {
  const queue = backend.queues.get(name);
  const adapter = new BullMQAdapter(queue, {
    // A job is named after its task.
    externalJobUrl: (job) => ({
      displayText: 'Open the task',
      href: `${publicUrl}/tasks/${encodeURIComponent(job.name)}`,
    }),
  });
  if (name !== SUMMARIES_QUEUE) {
    adapter.isPaused = async () =>
      (await getPause(backend.store)) !== undefined || queue.isPaused();
  }
  return adapter;
}

/** Redis would forget a pause when it restarts, so the dashboard's is the fleet's stored one. */
function pauseRoutes(api: Api): Router {
  return Router()
    .put('/queues{/:queue}/pause', async (req, res) => {
      if (req.params.queue === SUMMARIES_QUEUE) {
        const detail = 'Summaries cannot be paused. To stop verdicts, stop the summarizers.';
        throw new ProblemError('method_not_allowed', detail);
      }
      await pauseFleet(
        { api: forRequest(api, res), caller: callerOf(res) },
        'in the queue dashboard',
      );
      res.json({});
    })
    .put('/queues{/:queue}/resume', async (req, res, next) => {
      if (req.params.queue !== SUMMARIES_QUEUE) {
        await resumeFleet({ api: forRequest(api, res), caller: callerOf(res) });
      }
      // Bull Board then lifts a pause in Redis, which release 0.1 may have left.
      next();
    });
}

/** A browser goes to the page, which signs it in and sends it back. A program gets the 401. */
function signInFirst(base: string): ErrorRequestHandler {
  return (error: unknown, req, res, next) => {
    const signedOut = error instanceof ProblemError && error.problem.status === 401;
    if (!signedOut || req.method !== 'GET' || !req.get('accept')?.includes('text/html')) {
      return next(error);
    }
    res.redirect(`${base}/?dashboard=${encodeURIComponent(req.url)}`);
  };
}

const adminsOnly: RequestHandler = (_req, res, next) => {
  requireRole(callerOf(res), 'admin');
  next();
};

/** Its page links to a font service. The policy would block that, but with an error in each load. */
const withoutRemoteFonts: RequestHandler = (_req, res, next) => {
  const send = res.send.bind(res);
  res.send = (body: unknown) =>
    send(typeof body === 'string' && body.startsWith('<') ? body.replace(REMOTE_LINKS, '') : body);
  next();
};

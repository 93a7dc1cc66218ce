// Bull Board. Nothing done in it can harm a task: the sweep sends again any job that is removed.
import { createBullBoard } from '@bull-board/api';
import { BullMQAdapter } from '@bull-board/api/bullMQAdapter';
import { ExpressAdapter } from '@bull-board/express';
import { listQueuesWithNeeds, runsQueue, SUMMARIES_QUEUE } from '@debrief/shared/queue';
import type { Express, RequestHandler } from 'express';
import type { Api } from '../api.ts';
import { callerOf, requireRole } from '../auth/caller.ts';
import { basePathOf } from '../http/base-path.ts';
import { readJson } from '../http/body.ts';
import { dashboardPolicy } from '../http/headers.ts';

const PATH = '/admin/queues';
const REMOTE_LINKS = /<link\b[^>]*\bhref="https?:[^>]*>/g;

export function serveDashboard(app: Express, { backend, agents, publicUrl }: Api): void {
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
    const names = [
      ...[...(await agents.list()).keys()].map((agent) => runsQueue(agent)),
      ...(await listQueuesWithNeeds(backend.redis)).map(({ name }) => name),
      SUMMARIES_QUEUE,
    ];
    board.replaceQueues(names.map((name) => new BullMQAdapter(backend.queues.get(name))));
    next();
  };
  app.use(PATH, adminsOnly);
  app.use(`${PATH}/api`, prepare);
  app.use(PATH, dashboardPolicy, withoutRemoteFonts, serverAdapter.getRouter() as Express);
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

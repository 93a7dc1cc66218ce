import { randomUUID } from 'node:crypto';
import type { Logger } from '@debrief/shared/service';
import type { RequestHandler, Response } from 'express';

/** A caller's or a proxy's own id is kept, so that their logs and ours can be joined. */
const USABLE_ID = /^[\w.:=/+@-]{1,128}$/;

/** Gives each request an id, which is in its reply and in every line that it logs. */
export function identifyRequests(log: Logger): RequestHandler {
  return (req, res, next) => {
    const given = req.get('x-request-id') ?? '';
    const request_id = USABLE_ID.test(given) ? given : randomUUID();
    res.set('x-request-id', request_id);
    res.locals.log = log.child({ request_id });
    next();
  };
}

export function logOf(res: Response): Logger {
  return res.locals.log as Logger;
}

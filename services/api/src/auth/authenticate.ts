import { parseCookie } from 'cookie';
import type { Request, RequestHandler } from 'express';
import type { Api } from '../api.ts';
import { ProblemError } from '../http/problem.ts';
import type { Caller } from './caller.ts';
import { createSlowdown } from './slowdown.ts';
import { findBySecret, findBySession } from './tokens.ts';

export const SESSION_COOKIE = 'debrief_session';

const BEARER = /^Bearer +(.+)$/i;

export function authenticate({ tokens, publicUrl }: Api): RequestHandler {
  const slowDown = createSlowdown();

  return async (req, res, next) => {
    const { secret, session } = credentialsOf(req);
    if (session && !isFromOwnOrigin(req, publicUrl)) {
      throw new ProblemError(
        'cross_origin',
        "The sign-in cookie is good only from Debrief's own pages. Behind a proxy, set DEBRIEF_URL to their address.",
      );
    }
    const token =
      (secret && findBySecret(tokens, secret)) || (session && findBySession(tokens, session));
    if (token) {
      res.locals.token = token;
      res.locals.caller = { name: token.name, role: 'admin', scope: 'all' } satisfies Caller;
      return next();
    }

    res.set('www-authenticate', 'Bearer realm="Debrief"');
    if (secret || session) await slowDown(req, res);
    throw new ProblemError('unauthorized', explainRefusal({ secret, session }));
  };
}

interface Credentials {
  secret?: string;
  session?: string;
}

/** Another scheme in `Authorization` may be a proxy's own sign-in, so it does not void the cookie. */
function credentialsOf({ headers }: Request): Credentials {
  const secret = BEARER.exec(headers.authorization ?? '')?.[1];
  return secret ? { secret } : { session: parseCookie(headers.cookie ?? '')[SESSION_COOKIE] };
}

function explainRefusal({ secret, session }: Credentials): string {
  if (secret) return "The token is wrong. Use a secret from the API's DEBRIEF_TOKEN.";
  if (session) return 'The sign-in has run out, or its token was withdrawn. Sign in again.';
  return 'A token is needed. Send it as "Authorization: Bearer <token>", or sign in on the page.';
}

/**
 * SameSite counts another port or subdomain as the same site, so a cookie needs this check too.
 * Browsers send `Sec-Fetch-Site` only over HTTPS and to loopback; elsewhere the origin tells.
 */
function isFromOwnOrigin(req: Request, publicUrl: string): boolean {
  const site = req.get('sec-fetch-site');
  if (site !== undefined) return site === 'same-origin' || site === 'none';

  // A browser sends neither only for a plain GET, whose reply no other page can read.
  const source = req.get('origin') ?? req.get('referer');
  if (source === undefined) return true;
  if (!URL.canParse(source)) return false;
  const { origin, host } = new URL(source);
  const own = new URL(publicUrl);
  return host === own.host ? origin === own.origin : host === req.get('host');
}

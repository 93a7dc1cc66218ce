import type { Request, RequestHandler } from 'express';
import type { Api } from '../api.ts';
import { ProblemError } from '../http/problem.ts';
import type { Caller } from './caller.ts';
import { readCookie } from './cookie.ts';
import type { Revocable } from './revocations.ts';
import { resumeSession } from './sessions.ts';
import { createSlowdown } from './slowdown.ts';
import { findConfigured, findStored, type KnownToken } from './tokens.ts';

const BEARER = /^Bearer +(.+)$/i;

export function authenticate(api: Api): RequestHandler {
  const slowDown = createSlowdown();

  return async (req, res, next) => {
    const credentials = await credentialsOf(api, req);
    const { secret, cookie } = credentials;
    if (cookie && !isFromOwnOrigin(req, api.publicUrl)) {
      throw new ProblemError(
        'cross_origin',
        "The sign-in cookie is good only from Debrief's own pages. Behind a proxy, set DEBRIEF_URL to their address.",
      );
    }
    res.locals.caller = await identify(api, credentials);
    if (res.locals.caller) return next();

    res.set('www-authenticate', 'Bearer realm="Debrief"');
    if (secret || cookie) await slowDown(req, res);
    throw new ProblemError('unauthorized', explainRefusal(credentials));
  };
}

interface Credentials {
  secret?: string;
  cookie?: string;
}

/** Another scheme in `Authorization` may be a proxy's own sign-in, so it does not void the cookie. */
async function credentialsOf(api: Api, req: Request): Promise<Credentials> {
  const secret = BEARER.exec(req.headers.authorization ?? '')?.[1];
  return secret ? { secret } : { cookie: await readCookie(api, req) };
}

/** Nothing is cached, so a deleted token stops working on every API process at once. */
async function identify(api: Api, { secret, cookie }: Credentials): Promise<Caller | undefined> {
  const configured = secret && findConfigured(api.tokens, secret);
  if (configured) return toCaller(configured);
  const key = secret ?? cookie;
  if (!key) return undefined;

  const find = async (): Promise<KnownToken | undefined> =>
    secret ? findStored(api, secret) : (await resumeSession(api, key))?.token;
  const token = await find();
  return token && toCaller(token, { key, isValid: async () => (await find()) !== undefined });
}

function toCaller({ name, role, projects = [], hash }: KnownToken, credential?: Revocable): Caller {
  return { name, role, scope: role === 'admin' ? 'all' : projects, hash, credential };
}

function explainRefusal({ secret, cookie }: Credentials): string {
  if (secret) {
    return "The token is wrong, or was deleted. Use one from `debrief token create`, or from the API's DEBRIEF_TOKEN.";
  }
  if (cookie) return 'The sign-in has ended, or its token was withdrawn. Sign in again.';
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

// A browser sends a host's cookies to all of its ports, so each Debrief names its own differently.
import { parseCookie } from 'cookie';
import type { CookieOptions, Request } from 'express';
import type { Api } from '../api.ts';
import type { Call } from '../http/endpoint.ts';
import { SESSION_MS } from './sessions.ts';

/** Programs may send a session under this name too, as release 0.1 set it. */
export const SESSION_COOKIE = 'debrief_session';

export async function readCookie(api: Api, { headers }: Request): Promise<string | undefined> {
  if (!headers.cookie?.includes(SESSION_COOKIE)) return undefined;
  const cookies = parseCookie(headers.cookie);
  return cookies[await ownName(api)] || cookies[SESSION_COOKIE];
}

export async function setCookie(call: Call, value: string): Promise<void> {
  call.res.cookie(await ownName(call.api), value, { ...optionsFor(call), maxAge: SESSION_MS });
}

/**
 * A `debrief_session` with no suffix may be another Debrief's, so it is cleared only if it holds
 * `value`.
 */
export async function clearCookie(call: Call, value: string | undefined): Promise<void> {
  const plain = parseCookie(call.req.headers.cookie ?? '')[SESSION_COOKIE];
  if (value && plain === value) call.res.clearCookie(SESSION_COOKIE, optionsFor(call));
  call.res.clearCookie(await ownName(call.api), optionsFor(call));
}

async function ownName(api: Api): Promise<string> {
  return `${SESSION_COOKIE}_${await api.installationId.get()}`;
}

/** TLS ends at a proxy, so only the page's own address says whether it is in use. */
function optionsFor({ api, req }: Call): CookieOptions {
  const secure = (req.get('origin') ?? api.publicUrl).startsWith('https:');
  return { httpOnly: true, sameSite: 'strict', secure };
}

import { sessionSchema } from '@debrief/shared/task';
import type { CookieOptions } from 'express';
import { SESSION_COOKIE } from '../auth/authenticate.ts';
import { signSession, type Token } from '../auth/tokens.ts';
import { type Call, endpoint } from '../http/endpoint.ts';

const SESSION_MS = 30 * 24 * 3600 * 1000;
const path = '/api/session';
const reply = { description: "The token's name.", schema: sessionSchema };

const signIn = endpoint(
  {
    name: 'signIn',
    method: 'post',
    path,
    summary: 'Trade a token for a cookie',
    access: 'viewer',
    reply,
  },
  (call) => {
    const token = call.res.locals.token as Token;
    const session = signSession(token, Date.now() + SESSION_MS);
    call.res.cookie(SESSION_COOKIE, session, { ...cookieOptions(call), maxAge: SESSION_MS });
    return { name: token.name };
  },
);

const getSession = endpoint(
  {
    name: 'getSession',
    method: 'get',
    path,
    summary: 'See who is signed in',
    access: 'viewer',
    reply,
  },
  ({ caller }) => ({ name: caller.name }),
);

const signOut = endpoint(
  {
    name: 'signOut',
    method: 'delete',
    path,
    summary: 'Clear the cookie',
    access: 'viewer',
    reply: { status: 204, description: 'The browser is signed out.' },
  },
  (call) => {
    call.res.clearCookie(SESSION_COOKIE, cookieOptions(call));
  },
);

/** TLS ends at a proxy, so only the page's own address says whether it is in use. */
function cookieOptions({ api, req }: Call): CookieOptions {
  const secure = (req.get('origin') ?? api.publicUrl).startsWith('https:');
  return { httpOnly: true, sameSite: 'strict', secure };
}

export const sessionEndpoints = [signIn, getSession, signOut];

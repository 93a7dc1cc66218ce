import type { Session as PublicSession } from '@debrief/shared/client';
import { sessionSchema } from '@debrief/shared/task';
import type { Caller } from '../auth/caller.ts';
import { clearCookie, readCookie, setCookie } from '../auth/cookie.ts';
import {
  endSession,
  keepSession,
  newSession,
  resumeSession,
  type Session,
} from '../auth/sessions.ts';
import { type Call, endpoint } from '../http/endpoint.ts';

const common = { path: '/api/session', access: 'viewer' } as const;
const reply = { description: "The token's name, role and projects.", schema: sessionSchema };

const signIn = endpoint(
  { ...common, name: 'signIn', method: 'post', summary: 'Trade a token for a cookie', reply },
  async (call) => {
    const { api, caller } = call;
    // A browser has one session at a time. Otherwise signing out would miss the streams that its
    // other tabs opened under an earlier one.
    const earlier = await browserSession(call);
    const session = earlier?.token.hash === caller.hash ? earlier : newSession(caller);
    if (earlier && earlier !== session) await end(call, earlier);
    await keepSession(api, session);
    await setCookie(call, session.cookie);
    return describe(caller);
  },
);

const getSession = endpoint(
  { ...common, name: 'getSession', method: 'get', summary: 'See who is signed in', reply },
  ({ caller }) => describe(caller),
);

const signOut = endpoint(
  {
    ...common,
    name: 'signOut',
    method: 'delete',
    summary: "End the cookie's session",
    reply: { status: 204, description: 'No copy of the cookie works, and its streams end.' },
  },
  async (call) => {
    const session = await browserSession(call);
    if (session) await end(call, session);
    await clearCookie(call, session?.cookie);
  },
);

async function browserSession({ api, req }: Call): Promise<Session | undefined> {
  const cookie = await readCookie(api, req);
  return cookie ? resumeSession(api, cookie) : undefined;
}

async function end({ api }: Call, session: Session): Promise<void> {
  await endSession(api, session);
  api.revocations.announce();
}

function describe({ name, role, scope }: Caller): PublicSession {
  return { name, role, projects: scope === 'all' ? undefined : [...scope] };
}

export const sessionEndpoints = [signIn, getSession, signOut];

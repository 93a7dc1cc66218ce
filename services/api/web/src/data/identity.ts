// All of a browser's tabs share one cookie, so a sign-in or a sign-out in one changes who the
// others speak as. A tab belongs to the person who began in it, and never turns into another by itself.
import type { Session } from '@debrief/shared/client';
import { useSyncExternalStore } from 'react';
import { api, isRefusal, queryClient, SESSION_KEY } from './api.ts';
import { BASE } from './base.ts';
import { createStore } from './store.ts';

const tabs = new BroadcastChannel(`debrief${BASE} session`);
const newcomer = createStore<Session | undefined>(undefined);
/** The name of the person whose tab this is. */
let owner: string | undefined;
/** Whose cookie the browser had when this tab last looked: `null` for nobody's. */
let holder: string | null | undefined;

tabs.addEventListener('message', ({ data }: MessageEvent<string | null>) => {
  if (data === holder) return;
  // At once, since anything that was sent before the API answered would be sent as someone else.
  if (data !== owner) queryClient.setQueryData(SESSION_KEY, null);
  void queryClient.invalidateQueries({ queryKey: SESSION_KEY });
});

function noteHolder(session: Session | undefined): void {
  const name = session?.name ?? null;
  if (name !== holder) tabs.postMessage(name);
  holder = name;
  owner ??= session?.name;
  newcomer.set(name === owner ? undefined : session);
}

/** The owner's session, or `null` if the browser has none, or someone else's. */
export async function readSession({ signal }: { signal: AbortSignal }): Promise<Session | null> {
  const session = await api.getSession().catch((error: unknown) => {
    if (!isRefusal(error, 401)) throw error;
    return undefined;
  });
  // A sign-in has overtaken this request, so its answer is out of date.
  signal.throwIfAborted();
  noteHolder(session);
  return session && session.name === owner ? session : null;
}

/** Gives this tab to the person whose cookie the browser now has. */
export async function takeOver(session: Session): Promise<void> {
  // A session request sent before the cookie was set would answer "signed out".
  await queryClient.cancelQueries({ queryKey: SESSION_KEY });
  // What was loaded for the last person may be of projects that this one cannot see.
  if (session.name !== owner) {
    void queryClient.resetQueries({ predicate: ({ queryKey }) => queryKey[0] !== SESSION_KEY[0] });
  }
  owner = session.name;
  noteHolder(session);
  queryClient.setQueryData(SESSION_KEY, session);
}

/** It outlasts the session, so that an upload which ends after a sign-out still finds its draft. */
export function tabOwner(): string | undefined {
  return owner;
}

/** Someone other than this tab's owner, who has signed in from another tab. */
export function useNewcomer(): Session | undefined {
  return useSyncExternalStore(newcomer.subscribe, newcomer.get);
}

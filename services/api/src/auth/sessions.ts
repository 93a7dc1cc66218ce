// Browser sessions. They are stored, so that signing out ends one on every API process.
import { createHmac, randomBytes } from 'node:crypto';
import { findSession, saveSession, type SessionRecord } from '@debrief/shared/store';
import type { Api } from '../api.ts';
import { findByName, hashOf, type KnownToken, knownAdmin, signerOf } from './tokens.ts';

export const SESSION_MS = 30 * 24 * 3600 * 1000;

type Context = Pick<Api, 'backend' | 'tokens'>;

/** `cookie` is the value that the browser holds. */
export interface Session {
  cookie: string;
  token: KnownToken;
}

export function newSession(token: KnownToken): Session {
  return { cookie: randomBytes(32).toString('base64url'), token };
}

/** Starts the session, or gives it its full time again. */
export function keepSession({ backend }: Context, session: Session): Promise<void> {
  return saveSession(backend.store, hashOf(session.cookie), toRecord(session));
}

export function endSession({ backend }: Context, session: Session): Promise<void> {
  return saveSession(backend.store, hashOf(session.cookie), { ...toRecord(session), ended: true });
}

/** Nothing if it was ended or has run out, or if its token is gone. */
export async function resumeSession(api: Context, cookie: string): Promise<Session | undefined> {
  const record = await findSession(api.backend.store, hashOf(cookie));
  if (!record) {
    const signer = signerOf(api.tokens, cookie);
    return signer && { cookie, token: knownAdmin(signer) };
  }
  if (record.ended || record.expires_at <= new Date()) return undefined;
  const named = await findByName(api, record.token);
  const token = named.find((each) => sealOf({ cookie, token: each }) === record.seal);
  return token && { cookie, token };
}

function toRecord(session: Session): SessionRecord {
  const expires_at = new Date(Date.now() + SESSION_MS);
  return { token: session.token.name, seal: sealOf(session), expires_at };
}

/**
 * Keyed by the cookie, which is not stored, so a stolen database cannot be used to guess a weak
 * token.
 */
function sealOf({ cookie, token }: Session): string {
  return createHmac('sha256', cookie).update(token.hash).digest('base64url');
}

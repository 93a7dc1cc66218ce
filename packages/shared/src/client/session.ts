import type { Session } from '../task/replies.ts';
import type { Transport } from './transport.ts';

export interface SessionMethods {
  /** For browsers: trades a token for a cookie. */
  signIn(token: string): Promise<Session>;
  getSession(): Promise<Session>;
  signOut(): Promise<void>;
}

export function sessionMethods({ json, noReply }: Transport): SessionMethods {
  return {
    signIn: (token) =>
      json('POST', '/api/session', { headers: { authorization: `Bearer ${token}` } }),
    getSession: () => json('GET', '/api/session'),
    signOut: () => noReply('DELETE', '/api/session'),
  };
}

// Tokens come from two places: `DEBRIEF_TOKEN`, which lists admins' tokens, and the store.
import { createHash, createHmac, randomBytes, timingSafeEqual } from 'node:crypto';
import { findToken, type TokenRecord } from '@debrief/shared/store';
import { z } from 'zod';
import type { Api } from '../api.ts';

/** One of `DEBRIEF_TOKEN`. */
export interface Token {
  /** Shown as `created_by` and `by`. */
  name: string;
  secret: string;
}

/** A token from either place, without its secret. */
export type KnownToken = Pick<TokenRecord, 'name' | 'role' | 'projects' | 'hash'>;

type Context = Pick<Api, 'backend' | 'tokens'>;

/** Secret scanners can spot it, and a wrong token without it costs no query. */
const STORED_PREFIX = 'debrief_';
const UNNAMED = 'default';
const FORM = 'a secret, or a comma list of name:secret';

export const tokensSetting = z
  .string({ error: `must be set to ${FORM}. \`openssl rand -hex 24\` makes a good secret` })
  .transform((list) =>
    list
      .split(',')
      .filter((entry) => entry.trim() !== '')
      .map(parseToken),
  )
  .refine(
    (tokens) => tokens.length > 0 && tokens.every(({ name, secret }) => name && secret),
    `must be ${FORM}, with no part left empty`,
  )
  .refine(
    (tokens) => tokens.every(({ secret }) => /^[ -~]*$/.test(secret)),
    'a secret must be printable ASCII, since it travels in a header',
  )
  .refine(
    (tokens) => new Set(tokens.map(({ secret }) => secret)).size === tokens.length,
    'two names share a secret. Give each its own',
  );

function parseToken(entry: string): Token {
  const colon = entry.indexOf(':');
  const name = colon < 0 ? UNNAMED : entry.slice(0, colon).trim();
  return { name, secret: entry.slice(colon + 1).trim() };
}

export function newSecret(): string {
  return STORED_PREFIX + randomBytes(32).toString('hex');
}

export function hashOf(secret: string): string {
  return createHash('sha256').update(secret).digest('hex');
}

export function knownAdmin({ name, secret }: Token): KnownToken {
  return { name, role: 'admin', hash: hashOf(secret) };
}

export function findConfigured(tokens: Token[], secret: string): KnownToken | undefined {
  const token = findMatch(tokens, secret, (each) => each.secret);
  return token && knownAdmin(token);
}

export async function findStored(
  { backend }: Context,
  secret: string,
): Promise<KnownToken | undefined> {
  if (!secret.startsWith(STORED_PREFIX)) return undefined;
  return findToken(backend.store, { hash: hashOf(secret) });
}

/** `DEBRIEF_TOKEN` may give one name several secrets, as it does while one is being replaced. */
export async function findByName(
  { backend, tokens }: Context,
  name: string,
): Promise<KnownToken[]> {
  const stored = await findToken(backend.store, { name });
  const configured = tokens.filter((token) => token.name === name).map(knownAdmin);
  return stored ? [...configured, stored] : configured;
}

/** Release 0.1 stored no sessions: its cookie is an expiry time, signed with the token. */
export function signerOf(tokens: Token[], cookie: string): Token | undefined {
  const expiresAt = Number.parseInt(cookie, 10);
  if (!(expiresAt > Date.now())) return undefined;
  return findMatch(tokens, cookie, ({ secret }) => {
    const signature = createHmac('sha256', secret).update(`debrief session until ${expiresAt}`);
    return `${expiresAt}.${signature.digest('base64url')}`;
  });
}

/** Compares digests, and all of them, so that the time taken tells nothing of any secret. */
function findMatch(
  tokens: Token[],
  given: string,
  expected: (token: Token) => string,
): Token | undefined {
  const digest = (text: string): Buffer => Buffer.from(hashOf(text));
  const givenDigest = digest(given);
  const [match] = tokens.filter((token) => timingSafeEqual(digest(expected(token)), givenDigest));
  return match;
}

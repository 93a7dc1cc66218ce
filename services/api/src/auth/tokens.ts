import { createHash, createHmac, timingSafeEqual } from 'node:crypto';
import { z } from 'zod';

export interface Token {
  /** Shown as `created_by` and `by`. */
  name: string;
  secret: string;
}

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

export function findBySecret(tokens: Token[], secret: string): Token | undefined {
  return findMatch(tokens, secret, (token) => token.secret);
}

/** A session is signed with its token, so every API process can check it and it dies with the token. */
export function signSession({ secret }: Token, expiresAt: number): string {
  const signature = createHmac('sha256', secret).update(`debrief session until ${expiresAt}`);
  return `${expiresAt}.${signature.digest('base64url')}`;
}

export function findBySession(tokens: Token[], session: string): Token | undefined {
  const expiresAt = Number.parseInt(session, 10);
  if (!(expiresAt > Date.now())) return undefined;
  return findMatch(tokens, session, (token) => signSession(token, expiresAt));
}

/** Compares digests, and all of them, so that the time taken tells nothing of any secret. */
function findMatch(
  tokens: Token[],
  given: string,
  expected: (token: Token) => string,
): Token | undefined {
  const digest = (text: string): Buffer => createHash('sha256').update(text).digest();
  const givenDigest = digest(given);
  const [match] = tokens.filter((token) => timingSafeEqual(digest(expected(token)), givenDigest));
  return match;
}

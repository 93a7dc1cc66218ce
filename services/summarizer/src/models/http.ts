// What the two HTTP providers share. The SDKs' own retries would sleep past the time limit.
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '@debrief/shared/util';
import { z } from 'zod';
import { type ModelReply, type ModelRequest, type Send, TIME_LIMIT_MS } from './model.ts';

const MAX_RETRIES = 2;
const FIRST_WAIT_MS = 500;
const SCHEMA_REFUSED = [400, 422, 501];

const PROTOCOL_HEADERS = ['accept', 'content-type', 'user-agent', 'anthropic-version'];

interface ClientOptions {
  baseURL: string;
  apiKey: string;
  maxRetries: number;
  logLevel: 'off';
  fetch: typeof fetch;
}

/**
 * The SDKs take a URL, keys and further headers from the environment, where they are meant for the
 * agents' server. With these options a request carries `credentials` alone, and to `baseURL` alone.
 */
export function clientOptions(baseURL: string, credentials: Record<string, string>): ClientOptions {
  return {
    baseURL,
    apiKey: 'replaced on the way out',
    maxRetries: 0,
    logLevel: 'off',
    fetch: (url, init) => {
      const kept = [...new Headers(init?.headers)].filter(([name]) =>
        PROTOCOL_HEADERS.includes(name),
      );
      const headers = { ...Object.fromEntries(kept), ...credentials };
      return fetch(url, { ...init, headers, redirect: 'error' });
    },
  };
}

/** Both SDKs' request errors have this shape. There is no status when no server answered. */
const requestErrorSchema = z.object({
  status: z.number().optional(),
  headers: z.instanceof(Headers).optional(),
});

/** Resolves with the body, so that a rejection always means that the request itself failed. */
type Post = (request: ModelRequest, structured: boolean, signal: AbortSignal) => Promise<unknown>;

/** Asks for structured output, and stops asking once the server has shown that it refuses it. */
export function overHttp(post: Post, read: (body: unknown) => ModelReply): Send {
  let structured = true;
  return async (request, signal) => {
    const deadline = Date.now() + TIME_LIMIT_MS;
    const ask = (withSchema: boolean): Promise<unknown> =>
      withRetries(() => post(request, withSchema, signal), deadline, signal);
    const askPlainly = async (error: unknown): Promise<unknown> => {
      if (!SCHEMA_REFUSED.includes(detailsOf(error).status ?? 0)) throw error;
      const body = await ask(false);
      structured = false;
      return body;
    };
    const asked = structured ? ask(true).catch(askPlainly) : ask(false);
    return read(await asked.catch(explain));
  };
}

async function withRetries(
  attempt: () => Promise<unknown>,
  deadline: number,
  signal: AbortSignal,
): Promise<unknown> {
  for (let retries = 0; ; retries++) {
    try {
      return await attempt();
    } catch (error) {
      const { status, headers } = detailsOf(error);
      const wait = Math.max(retryAfterMs(headers) || 0, FIRST_WAIT_MS * 2 ** retries);
      if (retries === MAX_RETRIES || !mayPass(status) || Date.now() + wait >= deadline) throw error;
      await sleep(wait, undefined, { signal });
    }
  }
}

function mayPass(status: number | undefined): boolean {
  if (status === undefined || status === 408 || status === 429) return true;
  return status >= 500 && !SCHEMA_REFUSED.includes(status);
}

/** The header holds seconds or a date. NaN when it is absent or neither. */
function retryAfterMs(headers: Headers | undefined): number {
  const value = headers?.get('retry-after') ?? '';
  return Number(value) * 1000 || Date.parse(value) - Date.now();
}

function detailsOf(error: unknown): z.infer<typeof requestErrorSchema> {
  return requestErrorSchema.safeParse(error).data ?? {};
}

function explain(error: unknown): never {
  const { status } = detailsOf(error);
  // The body of a 401 often quotes a part of the key.
  if (status === 401) throw new Error('401: the key was refused. Check DEBRIEF_MODEL_KEY.');
  if (status) throw error;
  throw new Error(`The request failed: ${messageOf(rootCause(error))}. Check DEBRIEF_MODEL_URL.`);
}

function rootCause(error: unknown): unknown {
  if (error instanceof AggregateError) return error.errors[0];
  return error instanceof Error && error.cause ? rootCause(error.cause) : error;
}

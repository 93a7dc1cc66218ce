// What the two HTTP providers share. Their SDKs do the retrying.
import { once } from 'node:events';
import { messageOf } from '@debrief/shared/util';
import { z } from 'zod';
import { type ModelReply, type ModelRequest, type Send, TIME_LIMIT_MS } from './model.ts';

const MAX_RETRIES = 2;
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
export function clientOptions(
  baseURL: string,
  credentials: Record<string, string>,
  deadline: number,
): ClientOptions {
  return {
    baseURL,
    apiKey: 'replaced on the way out',
    maxRetries: MAX_RETRIES,
    logLevel: 'off',
    fetch: async (url, init) => {
      const kept = [...new Headers(init?.headers)].filter(([name]) =>
        PROTOCOL_HEADERS.includes(name),
      );
      const headers = { ...Object.fromEntries(kept), ...credentials };
      const response = await fetch(url, { ...init, headers, redirect: 'error' });
      return isRetryPointless(response, deadline) ? withoutRetry(response) : response;
    },
  };
}

/** The SDKs would sleep for a `Retry-After` of an hour, and would repeat a request that got a 501. */
function isRetryPointless({ ok, status, headers }: Response, deadline: number): boolean {
  return !ok && (SCHEMA_REFUSED.includes(status) || Date.now() + retryAfterMs(headers) >= deadline);
}

/** The wait that the SDKs would take. `Retry-After` holds seconds or a date. NaN if there is none. */
function retryAfterMs(headers: Headers): number {
  const value = headers.get('retry-after') ?? '';
  return (
    Number(headers.get('retry-after-ms')) || Number(value) * 1000 || Date.parse(value) - Date.now()
  );
}

/** Both SDKs obey this header. */
function withoutRetry({ body, status, headers }: Response): Response {
  return new Response(body, {
    status,
    headers: { ...Object.fromEntries(headers), 'x-should-retry': 'false' },
  });
}

interface Call {
  /** Whether to ask the server to enforce the reply's schema. */
  structured: boolean;
  /** When the time limit runs out, in milliseconds since the epoch. */
  deadline: number;
  signal: AbortSignal;
}

/** Resolves with the body, so that a rejection always means that the request itself failed. */
type Post = (request: ModelRequest, call: Call) => Promise<unknown>;

/** Asks for structured output, and stops asking once the server has shown that it refuses it. */
export function overHttp(post: Post, read: (body: unknown) => ModelReply): Send {
  let structured = true;
  return async (request, signal) => {
    const deadline = Date.now() + TIME_LIMIT_MS;
    // OpenAI's SDK ignores the signal while it sleeps between tries, which would delay a shutdown.
    const aborted = once(signal, 'abort').then(() => signal.throwIfAborted());
    const ask = (withSchema: boolean): Promise<unknown> =>
      Promise.race([aborted, post(request, { structured: withSchema, deadline, signal })]);
    const askPlainly = async (error: unknown): Promise<unknown> => {
      if (!SCHEMA_REFUSED.includes(statusOf(error) ?? 0)) throw error;
      const body = await ask(false);
      structured = false;
      return body;
    };
    const asked = structured ? ask(true).catch(askPlainly) : ask(false);
    return read(await asked.catch(explain));
  };
}

const requestErrorSchema = z.object({ status: z.number() });

/** The HTTP status in either SDK's error. There is none when no server answered. */
function statusOf(error: unknown): number | undefined {
  return requestErrorSchema.safeParse(error).data?.status;
}

function explain(error: unknown): never {
  const status = statusOf(error);
  // The body of a 401 often quotes a part of the key.
  if (status === 401) throw new Error('401: the key was refused. Check DEBRIEF_MODEL_KEY.');
  if (status) throw error;
  throw new Error(`The request failed: ${messageOf(rootCause(error))}. Check DEBRIEF_MODEL_URL.`);
}

function rootCause(error: unknown): unknown {
  if (error instanceof AggregateError) return error.errors[0];
  return error instanceof Error && error.cause ? rootCause(error.cause) : error;
}

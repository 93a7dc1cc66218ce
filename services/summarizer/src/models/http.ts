// What the two HTTP providers share. Their SDKs do the retrying.
import { once } from 'node:events';
import type { Env } from '@debrief/shared/settings';
import { messageOf } from '@debrief/shared/util';
import { z } from 'zod';
import { fetchFor, limited } from './fetch.ts';
import { type ModelReply, type ModelRequest, type Send, TIME_LIMIT_MS } from './model.ts';

const MAX_RETRIES = 2;
const SCHEMA_REFUSED = [400, 422, 501];

/** Azure's portal shows the whole address, and people paste it as it is. */
const ENDPOINT = /\/(?:chat\/completions|v1\/messages)\/?$/;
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
 * agents' server. With these options a request carries `credentials` alone, and to `url` alone.
 */
export function clientOptionsFor(
  url: string,
  credentials: Record<string, string>,
  env: Env,
): (deadline: number) => ClientOptions {
  const send = fetchFor(url, env);
  // The SDKs append their path to the base URL, which would put it after Azure's `?api-version=`.
  const { origin, pathname, search } = new URL(url);
  return (deadline) => ({
    baseURL: origin + pathname.replace(ENDPOINT, ''),
    apiKey: 'replaced on the way out',
    maxRetries: MAX_RETRIES,
    logLevel: 'off',
    fetch: async (to, init) => {
      const kept = [...new Headers(init?.headers)].filter(([name]) =>
        PROTOCOL_HEADERS.includes(name),
      );
      const headers = { ...Object.fromEntries(kept), ...credentials };
      const target = Object.assign(new URL(new Request(to).url), { search });
      const response = await send(target, { ...init, headers, redirect: 'error' });
      // Both SDKs obey this header.
      const noRetry = isRetryPointless(response, deadline) && { 'x-should-retry': 'false' };
      return new Response(limited(response.body), {
        status: response.status,
        headers: { ...Object.fromEntries(response.headers), ...noRetry },
      });
    },
  });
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

interface Call {
  /** Whether to ask for what an older or smaller server may refuse: a schema, and room to think. */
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
      const body = await ask(false).catch((again: unknown) => {
        // Both errors are reported, since the first may have had nothing to do with the schema.
        if (!statusOf(again) || messageOf(again) === messageOf(error)) throw again;
        const message = `${messageOf(error)} Without a schema: ${messageOf(again)}`;
        throw Object.assign(new Error(message), { status: statusOf(again) });
      });
      structured = false;
      return body;
    };
    const asked = structured ? ask(true).catch(askPlainly) : ask(false);
    const body = await asked.catch(explain);
    const { error } = errorBodySchema.safeParse(body).data ?? {};
    if (error) throw new Error(`The server replied with an error: ${error}`);
    return read(body);
  };
}

/** Gateways such as OpenRouter send their provider's error with a status of 200. */
const errorBodySchema = z.object({
  error: z.string().or(z.object({ message: z.string() }).transform(({ message }) => message)),
});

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

import type { Env } from '@debrief/shared/settings';
import { messageOf } from '@debrief/shared/util';
import type { Tokens } from '@debrief/shared/task';

export const TIME_LIMIT_MS = 30_000;
export const MAX_OUTPUT_TOKENS = 2048;

export interface ModelRequest {
  system: string;
  prompt: string;
  /** The JSON Schema of the reply, for providers that can enforce one. */
  schema: Record<string, unknown>;
}

export interface ModelReply {
  text: string;
  tokens?: Tokens;
}

export interface Connection {
  name?: string;
  url?: string;
  key?: string;
  env: Env;
}

/** Sends a prompt and returns the reply's text. Reading a verdict from it is left to `reply.ts`. */
export type Send = (request: ModelRequest, signal: AbortSignal) => Promise<ModelReply>;
export type Provider = (connection: Connection) => Send;

/** A `Send` that gives up after the time limit, and whose errors never quote the API key. */
export type Model = (request: ModelRequest, signal?: AbortSignal) => Promise<ModelReply>;

export function guarded(connect: () => Promise<Send>, key: string | undefined): Model {
  let connected: Promise<Send> | undefined;
  return async (request, signal) => {
    const call = new AbortController();
    const abort = (): void => call.abort();
    const timer = setTimeout(abort, TIME_LIMIT_MS);
    signal?.addEventListener('abort', abort);
    try {
      connected ??= connect();
      const send = await connected;
      signal?.throwIfAborted();
      return await send(request, call.signal);
    } catch (error) {
      if (call.signal.aborted) throw new Error(`Timed out: no reply in ${TIME_LIMIT_MS / 1000} s.`);
      // Servers and proxies quote the request's headers in their errors.
      throw new Error(key ? messageOf(error).replaceAll(key, '[key]') : messageOf(error));
    } finally {
      clearTimeout(timer);
      signal?.removeEventListener('abort', abort);
    }
  };
}

import type { Env } from '@debrief/shared/settings';
import { messageOf } from '@debrief/shared/util';
import type { Tokens } from '@debrief/shared/task';
import { Semaphore } from 'async-mutex';

export const TIME_LIMIT_MS = 30_000;
/** A verdict takes about 200. The rest is room for a model that thinks by default. */
export const MAX_OUTPUT_TOKENS = 16_000;
export const MAX_REPLY_BYTES = 1024 * 1024;

export interface ModelRequest {
  system: string;
  prompt: string;
  /** The JSON Schema of the reply, for providers that can enforce one. */
  schema: Record<string, unknown>;
}

export interface ModelReply {
  text: string;
  tokens?: Tokens;
  /** Why `text` is not a whole answer, and must not be read. */
  fault?: string;
}

const CUT_OFF = 'The reply was cut off';

/** Anthropic's `stop_reason` and OpenAI's `finish_reason`. Compatible servers make up others. */
const STOPPED_EARLY = new Map([
  ['refusal', 'The model refused to answer'],
  ['content_filter', "The provider's content filter stopped the reply"],
  ['max_tokens', `${CUT_OFF} at the limit of output tokens`],
  ['length', `${CUT_OFF} at the limit of output tokens`],
  ['model_context_window_exceeded', `${CUT_OFF} at the end of the model's context`],
  ['model_length', `${CUT_OFF} at the end of the model's context`],
  ['insufficient_system_resource', CUT_OFF],
  ['pause_turn', CUT_OFF],
  ['abort', CUT_OFF],
  ['error', `${CUT_OFF} by an error`],
  ['schema_enforcement_failed', 'The reply did not fit its schema'],
]);

export function faultOf(stopReason: string | null | undefined): string | undefined {
  const what = STOPPED_EARLY.get(stopReason?.toLowerCase() ?? '');
  return what && `${what} (${stopReason}).`;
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

/** A call waits for its turn before its time starts, so a burst of tasks turns no verdict into a guess. */
export function guarded(
  connect: () => Promise<Send>,
  key: string | undefined,
  callsAtOnce: number,
): Model {
  const slots = new Semaphore(callsAtOnce);
  let connected: Promise<Send> | undefined;
  const ask: Model = async (request, signal) => {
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
  return (request, signal) => slots.runExclusive(() => ask(request, signal));
}

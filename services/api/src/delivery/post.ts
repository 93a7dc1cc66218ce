// One request to a receiver. A webhook's is signed, as Standard Webhooks defines it.
import { unescape } from 'node:querystring';
import { messageOf, VERSION } from '@debrief/shared/util';
import { Webhook } from 'standardwebhooks';

export const TIMEOUT_MS = 10_000;

export interface Receiver {
  url: string;
  secret: string;
}

export interface Outgoing {
  headers: Record<string, string>;
  body: string;
}

export interface Failure {
  cause: string;
  /** Absent if there was no reply. */
  status?: number;
  /** How long the receiver asked to be left alone. */
  retryAfterMs?: number;
}

/** Resolves to why the delivery failed, or to nothing if it was accepted. */
export type Post = (
  id: string,
  body: string,
  stopping: AbortSignal,
) => Promise<Failure | undefined>;

export function isSigningSecret(secret: string): boolean {
  try {
    return Boolean(new Webhook(secret));
  } catch {
    return false;
  }
}

export function createPost({ url, secret }: Receiver): Post {
  const signer = new Webhook(secret);
  return (id, body, stopping) => {
    const now = new Date();
    const headers = {
      'content-type': 'application/json',
      'webhook-id': id,
      'webhook-timestamp': String(Math.floor(now.getTime() / 1000)),
      'webhook-signature': signer.sign(id, now, body),
    };
    return send(url, { headers, body }, stopping);
  };
}

/** Resolves to why it failed, or to nothing if it was accepted. */
export async function send(
  to: string,
  request: Outgoing,
  stopping: AbortSignal,
): Promise<Failure | undefined> {
  const { url, authorization } = splitCredentials(to);
  const { body } = request;
  const headers = {
    ...request.headers,
    'user-agent': `Debrief/${VERSION}`,
    ...(authorization && { authorization }),
  };
  const { signal, release } = deadline(stopping);
  try {
    const reply = await fetch(url, { method: 'POST', headers, body, redirect: 'manual', signal });
    await reply.body?.cancel().catch(() => {});
    const { ok, status } = reply;
    if (ok) return undefined;
    return { cause: `HTTP ${status}`, status, retryAfterMs: readRetryAfter(reply.headers) };
  } catch (error) {
    if (signal.aborted) return { cause: `no reply within ${TIMEOUT_MS / 1000} s` };
    return { cause: messageOf((error instanceof Error && error.cause) || error) };
  } finally {
    release();
  }
}

/** The header holds either seconds or a date. */
function readRetryAfter(headers: Headers): number | undefined {
  const value = headers.get('retry-after') ?? '';
  const ms = /^\d+$/.test(value) ? Number(value) * 1000 : Date.parse(value) - Date.now();
  return ms > 0 ? ms : undefined;
}

/** Node 20 may collect a timeout that only `AbortSignal.any` refers to, and then it never fires. */
function deadline(stopping: AbortSignal): { signal: AbortSignal; release: () => void } {
  const controller = new AbortController();
  const abort = (): void => controller.abort();
  const timer = setTimeout(abort, TIMEOUT_MS);
  stopping.addEventListener('abort', abort);
  if (stopping.aborted) abort();
  return {
    signal: controller.signal,
    release: () => {
      clearTimeout(timer);
      stopping.removeEventListener('abort', abort);
    },
  };
}

/** `fetch` refuses a URL that holds a user and a password, so they become Basic authentication. */
function splitCredentials(text: string): { url: URL; authorization?: string } {
  const url = new URL(text);
  if (!url.username && !url.password) return { url };
  const credentials = Buffer.from(unescape(`${url.username}:${url.password}`));
  url.username = '';
  url.password = '';
  return { url, authorization: `Basic ${credentials.toString('base64')}` };
}

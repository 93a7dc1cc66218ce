// The `fetch` that both SDKs are given.
import type { Env } from '@debrief/shared/settings';
import { formatBytes } from '@debrief/shared/task';
import { EnvHttpProxyAgent, fetch as fetchWithDispatcher } from 'undici';
import { MAX_REPLY_BYTES } from './model.ts';

const PLAIN_LOOPBACK = /^http:\/\/(?:localhost|127\.[\d.]+|\[::1\])(?:[:/?]|$)/i;

/** Node's own `fetch` ignores `HTTPS_PROXY`. A model on this machine, such as Ollama, needs none. */
export function fetchFor(url: string, env: Env): typeof fetch {
  const read = (name: string): string => env[name.toLowerCase()] || env[name] || '';
  const [httpProxy, httpsProxy] = [read('HTTP_PROXY'), read('HTTPS_PROXY')];
  if (!(httpProxy || httpsProxy) || PLAIN_LOOPBACK.test(url)) return fetch;
  const dispatcher = new EnvHttpProxyAgent({
    httpProxy: withScheme(httpProxy),
    httpsProxy: withScheme(httpsProxy),
    noProxy: read('NO_PROXY'),
  });
  const proxied: typeof fetchWithDispatcher = (to, init) =>
    fetchWithDispatcher(to, { ...init, dispatcher });
  // The two differ only in which copy of undici declares their types.
  return proxied as unknown as typeof fetch;
}

/** curl takes `proxy.example:3128`, so people write that. */
function withScheme(proxy: string): string {
  return !proxy || proxy.includes('://') ? proxy : `http://${proxy}`;
}

/** Fails once the body passes the limit, instead of holding all of it in memory. */
export function limited(body: Response['body']): Response['body'] {
  let bytes = 0;
  const counter = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, next) {
      bytes += chunk.length;
      if (bytes <= MAX_REPLY_BYTES) return next.enqueue(chunk);
      throw new Error(`the reply is over the limit of ${formatBytes(MAX_REPLY_BYTES)}`);
    },
  });
  return body?.pipeThrough(counter) ?? null;
}

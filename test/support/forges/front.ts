// A loopback HTTP proxy before a forge, which counts Debrief's requests and can upset them.
import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders, request, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';

export interface Exchange {
  /** Such as `POST /api/v1/repos/maintainer/repo-1/pulls`. */
  line: string;
  headers: IncomingHttpHeaders;
  status?: number;
}

/** Calls `pass` to let the forge act, and what `pass` returns to let Debrief have the reply. */
export type Interceptor = (
  exchange: Exchange,
  pass: () => Promise<() => void>,
  res: ServerResponse,
) => unknown;

export type Front = Awaited<ReturnType<typeof startFront>>;

export async function startFront(forgePort: number) {
  const seen: Exchange[] = [];
  const interceptors = new Map<RegExp, Interceptor>();

  const server = createServer((req, res) => {
    const { method, url: path, headers } = req;
    const exchange: Exchange = { line: `${method} ${path}`, headers };
    seen.push(exchange);
    const handle = async () => {
      const body = await buffer(req);
      async function pass() {
        const sent = request({ host: '127.0.0.1', port: forgePort, method, path, headers });
        const [reply] = await once(sent.end(body), 'response');
        const bytes = await buffer(reply);
        exchange.status = reply.statusCode;
        return () => void res.writeHead(reply.statusCode, reply.headers).end(bytes);
      }
      const found = [...interceptors].find(([pattern]) => pattern.test(exchange.line));
      await (found ? found[1](exchange, pass, res) : (await pass())());
    };
    handle().catch(() => res.destroy());
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const host = `127.0.0.1:${(server.address() as AddressInfo).port}`;

  return {
    host,
    url: `http://${host}`,
    seen,
    /** Takes the requests whose line matches, until the function that it returns is called. */
    intercept(pattern: RegExp, interceptor: Interceptor) {
      interceptors.set(pattern, interceptor);
      return () => void interceptors.delete(pattern);
    },
    async stop() {
      server.closeAllConnections();
      await once(server.close(), 'close');
    },
  };
}

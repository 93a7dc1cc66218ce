import { once } from 'node:events';
import { createServer, type RequestListener } from 'node:http';
import { type AddressInfo, isIPv6 } from 'node:net';
import type { Service } from '@debrief/shared/service';
import { hasCode, messageOf, UserError } from '@debrief/shared/util';
import type { ApiSettings } from '../settings.ts';

/** Longer than the minute for which proxies keep an idle connection, so that they close it first. */
const KEEP_ALIVE_MS = 65_000;
const GRACE_MS = 2000;
const IDLE_CHECK_MS = 20;

export interface OpenServer extends Service {
  url: string;
  serve(app: RequestListener): void;
}

/** The port is taken before the app is made, since with port 0 the app's links need the port given. */
export async function openServer(settings: ApiSettings): Promise<OpenServer> {
  const { DEBRIEF_HOST: host, DEBRIEF_PORT: port } = settings;
  const server = createServer({ keepAliveTimeout: KEEP_ALIVE_MS });
  await once(server.listen({ host, port, backlog: 2048 }), 'listening').catch((error: unknown) => {
    throw new UserError(explain(error, host, port));
  });

  return {
    url: `http://${reachableHost(host)}:${(server.address() as AddressInfo).port}`,
    serve: (app) => void server.on('request', app),
    async stop() {
      const closeIdle = setInterval(() => server.closeIdleConnections(), IDLE_CHECK_MS);
      const closeAll = setTimeout(() => server.closeAllConnections(), GRACE_MS);
      await once(server.close(), 'close');
      clearInterval(closeIdle);
      clearTimeout(closeAll);
    },
  };
}

function explain(error: unknown, host: string, port: number): string {
  if (hasCode(error, 'EADDRINUSE')) {
    return `DEBRIEF_PORT: port ${port} is already in use. Stop what is using it, or choose another.`;
  }
  if (hasCode(error, 'EACCES')) {
    return `DEBRIEF_PORT: this user may not listen on port ${port}. Choose one above 1023.`;
  }
  return `DEBRIEF_HOST: cannot listen on ${host} (${messageOf(error)}). Use an address of this machine, such as 127.0.0.1.`;
}

function reachableHost(host: string): string {
  if (host === '0.0.0.0' || host === '::') return '127.0.0.1';
  return isIPv6(host) ? `[${host}]` : host;
}

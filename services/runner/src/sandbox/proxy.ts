// A sandbox's only way out: an HTTP proxy in the runner, which lets through the hosts that are allowed.
import { lookup } from 'node:dns/promises';
import { once } from 'node:events';
import * as http from 'node:http';
import * as https from 'node:https';
import { connect, type Socket } from 'node:net';
import { type Duplex, finished, pipeline } from 'node:stream';
import { urlToHttpOptions } from 'node:url';
import { type HostPattern, parseHostPattern } from '@debrief/shared/task';
import { messageOf } from '@debrief/shared/util';
import { getProxyForUrl } from 'proxy-from-env';
import {
  allowsAddress,
  type Destination,
  destinationOf,
  formatDestination,
  matchHost,
  unbracket,
} from './hosts.ts';

const REFUSALS_KEPT = 50;

class Refused extends Error {}

export class Proxy {
  /** In the order in which they were first refused. */
  readonly refused = new Set<string>();
  readonly #allowed: HostPattern[];

  constructor(allowed: HostPattern[]) {
    this.#allowed = allowed;
  }

  createServer(): http.Server {
    // An upload may take as long as the run does.
    return http
      .createServer({ requestTimeout: 0 })
      .on('connect', (request, client, head) => void this.#tunnel(request, client, head))
      .on('request', (request, response) => {
        this.#relay(request, response).catch((error: unknown) => {
          if (response.headersSent) response.destroy();
          else response.writeHead(statusOf(error)).end(`${messageOf(error)}\n`);
        });
      });
  }

  async #tunnel({ url = '' }: http.IncomingMessage, client: Duplex, head: Buffer): Promise<void> {
    client.on('error', () => client.destroy());
    try {
      const { host, port } = parseHostPattern(url) ?? {};
      if (!host || !port) throw new Error('CONNECT needs a host and a port.');
      const addresses = await this.#admit({ host, port });
      const upstream = getProxyForUrl(`https://${host}:${port}`);
      const server = upstream
        ? await tunnelThrough(new URL(upstream), `${host}:${port}`)
        : await connectTo({ host, port }, addresses);
      client.write('HTTP/1.1 200 OK\r\n\r\n');
      server.write(head);
      splice(client, server);
    } catch (error) {
      const status = statusOf(error);
      client.end(`HTTP/1.1 ${status} ${http.STATUS_CODES[status]}\r\n\r\n${messageOf(error)}\n`);
    }
  }

  /** Plain HTTP. Each request is checked, since one connection may carry requests for several hosts. */
  async #relay(request: http.IncomingMessage, response: http.ServerResponse): Promise<void> {
    const url = new URL(request.url ?? '');
    const destination = destinationOf(url);
    const addresses = await this.#admit(destination);
    if (url.protocol !== 'http:') throw new Error('Use CONNECT for anything but plain HTTP.');
    const { 'proxy-connection': _, ...sent } = request.headers;
    const options = { method: request.method, headers: { ...sent, host: url.host } };
    const upstream = getProxyForUrl(url.href);
    const socket = upstream ? undefined : await connectTo(destination, addresses);
    const outgoing = socket
      ? http.request(url, { ...options, createConnection: () => socket })
      : requestThrough(new URL(upstream), { ...options, path: url.href });
    // This also fires if the client has hung up while the connection was being made.
    finished(response, () => outgoing.destroy());
    outgoing.on('error', () => {});
    request.pipe(outgoing);
    const [reply] = (await once(outgoing, 'response')) as [http.IncomingMessage];
    response.writeHead(reply.statusCode ?? 502, reply.rawHeaders);
    pipeline(reply, response, () => {});
  }

  /** Throws unless the destination is allowed. Returns its addresses, if those had to be checked. */
  async #admit(destination: Destination): Promise<Address[] | undefined> {
    const match = matchHost(this.#allowed, destination);
    if (match === 'named') return undefined;
    // A name that matches nothing is never looked up: the look-up itself could carry a secret out.
    const found = match ? await lookup(unbracket(destination.host), { all: true }) : [];
    const fit = found.filter(({ address }) =>
      allowsAddress(this.#allowed, address, destination.port),
    );
    if (fit.length > 0) return fit;

    const name = formatDestination(destination).slice(0, 300);
    if (this.refused.size < REFUSALS_KEPT) this.refused.add(name);
    throw new Refused(`The sandbox does not allow ${name}. A person can add it to allow_hosts.`);
  }
}

interface Address {
  address: string;
  family: number;
}

/** Uses the addresses that were checked, since a second look-up might give others. */
export async function connectTo({ host, port }: Destination, checked?: Address[]): Promise<Socket> {
  const socket = connect({
    host: unbracket(host),
    port,
    allowHalfOpen: true,
    autoSelectFamily: true,
    ...(checked && { lookup: (_host, _options, found) => found(null, checked) }),
  });
  await once(socket, 'connect');
  return socket;
}

export function splice(one: Duplex, other: Duplex): void {
  pipeline(one, other, one, () => {});
}

/** Through the proxy that the runner itself must use, which `HTTPS_PROXY` or `HTTP_PROXY` names. */
function requestThrough(upstream: URL, options: http.RequestOptions): http.ClientRequest {
  const { auth, hostname, port } = urlToHttpOptions(upstream);
  const login = auth && { 'proxy-authorization': `Basic ${Buffer.from(auth).toString('base64')}` };
  const headers = Object.assign({}, options.headers, login);
  const { request } = upstream.protocol === 'https:' ? https : http;
  return request({ ...options, hostname, port, headers, agent: false });
}

async function tunnelThrough(upstream: URL, path: string): Promise<Socket> {
  const request = requestThrough(upstream, { method: 'CONNECT', path, headers: { host: path } });
  const connected = await once(request.end(), 'connect');
  const [{ statusCode }, socket, head] = connected as [http.IncomingMessage, Socket, Buffer];
  if (statusCode !== 200) {
    socket.destroy();
    throw new Error(`The runner's own proxy answered ${statusCode}.`);
  }
  socket.unshift(head);
  return socket;
}

function statusOf(error: unknown): number {
  return error instanceof Refused ? 403 : 502;
}

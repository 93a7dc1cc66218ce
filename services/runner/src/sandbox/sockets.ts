import { once } from 'node:events';
import { closeSync, openSync } from 'node:fs';
import { createServer, type Server, type Socket } from 'node:net';

/** So that one run cannot use up the runner's file descriptors. */
const MAX_CONNECTIONS = 512;

/** The Unix sockets that a runner serves to one sandbox, in a folder that the sandbox cannot change. */
export class Sockets {
  readonly #folder: number;
  readonly #servers = new Set<Server>();
  readonly #connections = new Set<Socket>();

  constructor(folder: string) {
    this.#folder = openSync(folder, 'r');
  }

  serve(name: string, server: Server): Server {
    server.maxConnections = MAX_CONNECTIONS;
    this.#servers.add(server);
    server.on('connection', (socket) => {
      this.#connections.add(socket);
      socket.on('error', () => {}).once('close', () => this.#connections.delete(socket));
    });
    // A socket's path may have only 107 bytes, and a run's folder is often longer.
    return server.on('error', () => {}).listen(`/proc/self/fd/${this.#folder}/${name}`);
  }

  /** Resolves with the first connection, and accepts no other. */
  async acceptOne(name: string): Promise<Socket> {
    const server = this.serve(name, createServer({ allowHalfOpen: false }));
    server.maxConnections = 1;
    const [socket] = (await once(server, 'connection')) as [Socket];
    this.#servers.delete(server.close());
    return socket;
  }

  close(): void {
    for (const server of this.#servers) server.close();
    for (const connection of this.#connections) connection.destroy();
    closeSync(this.#folder);
  }
}

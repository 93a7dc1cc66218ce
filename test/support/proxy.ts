import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';

export type Proxy = Awaited<ReturnType<typeof startProxy>>;

interface Trap {
  matches(socket: Socket, data: Buffer): boolean;
  spring(socket: Socket): void;
}

/** A loopback TCP proxy whose connections can be cut, or frozen and thawed. `edit` may change bytes in place. */
export async function startProxy(targetPort: number, edit?: (data: Buffer) => void) {
  const sockets = new Set<Socket>();
  let target = targetPort;
  let frozen = false;
  let trap: Trap | undefined;

  function forward(from: Socket, to: Socket) {
    sockets.add(from);
    from.setNoDelay(true);
    from.on('data', (data) => {
      edit?.(data);
      to.write(data);
      if (!trap?.matches(from, data)) return;
      trap.spring(from);
      trap = undefined;
    });
    from.on('error', () => {});
    from.on('close', () => {
      sockets.delete(from);
      to.end();
    });
    if (frozen) from.pause();
  }

  const server = createServer((client) => {
    const upstream = connect(target, '127.0.0.1');
    forward(client, upstream);
    forward(upstream, client);
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');

  const cut = () => {
    for (const socket of sockets) socket.destroy();
  };
  return {
    port: (server.address() as AddressInfo).port,
    cut,
    /** New connections go to this port, while those that are open stay. */
    redirect(port: number) {
      target = port;
    },
    freeze() {
      frozen = true;
      for (const socket of sockets) socket.pause();
    },
    /** What was sent while it was frozen now arrives, late. */
    thaw() {
      frozen = false;
      for (const socket of sockets) socket.resume();
    },
    /** Does something to the first connection that sends this many bytes, and to no other. */
    after(bytes: number, spring: Trap['spring']) {
      trap = { matches: ({ bytesRead }) => bytesRead >= bytes, spring };
    },
    /** The same, for the first that has passed this text on. */
    afterText(text: string, spring: Trap['spring']) {
      trap = { matches: (_, data) => data.includes(text), spring };
    },
    async close() {
      cut();
      await once(server.close(), 'close');
    },
  };
}

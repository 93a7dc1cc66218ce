// The first program in a sandbox. Usage: launcher <forwards, as JSON>
// It starts the commands that the runner sends on stdin, and leads loopback ports to the runner's
// sockets. It imports no package, since each run waits for it to start.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Server } from 'node:net';
import { constants } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { pipeline } from 'node:stream';
import { kill, killAllBut, listProcesses } from '../sandbox/leftovers.ts';
import {
  type Forward,
  PROXY_SOCKET,
  type Reply,
  type Request,
  SOCKETS,
  type Start,
  STREAMS,
  streamSocket,
} from '../sandbox/protocol.ts';

const forwards = JSON.parse(process.argv[2] ?? '[]') as Forward[];
// Agents often clear up with `pkill node`.
process.title = 'sandbox';

// A port below 1024 cannot be opened here. Its host can still be reached through the proxy.
await Promise.allSettled(forwards.map(openPort));
const proxy = await openPort({ host: '127.0.0.1', port: 0, socket: PROXY_SOCKET });
const proxyEnv = proxyVariables(`http://127.0.0.1:${(proxy.address() as AddressInfo).port}`);
/** The process id of each running command. */
const running = new Map<number, number>();

for await (const line of createInterface({ input: process.stdin })) {
  const request = JSON.parse(line) as Request;
  const { id } = request;
  const pid = running.get(id);
  if (request.type === 'start') {
    run(request).then(
      (code) => reply({ id, code }),
      (error: Error) => reply({ id, code: 127, error: error.message }),
    );
  } else if (request.type === 'clear') {
    await killAllBut(() => []);
    reply({ id, code: 0 });
  } else if (pid) {
    kill(-pid, request.signal);
  }
}
process.exit();

async function run({
  id,
  argv: [program, ...args],
  cwd,
  env,
  endChildren,
}: Start): Promise<number> {
  const stdio = STREAMS.map((stream) => connect(join(SOCKETS, streamSocket(id, stream))).pause());
  const earlier = endChildren ? listProcesses().flatMap(({ pid, session }) => [pid, session]) : [];
  let exit: Promise<unknown[]>;
  try {
    await Promise.all(stdio.map((socket) => once(socket, 'connect')));
    const child = spawn(program, args, {
      cwd,
      env: { ...env, ...proxyEnv },
      stdio,
      detached: true,
    });
    if (child.pid) running.set(id, child.pid);
    exit = once(child, 'exit');
  } finally {
    // The command has its own copies, and now talks to the runner directly.
    for (const socket of stdio) socket.destroy();
  }
  const [code, signal] = (await exit) as [number | null, NodeJS.Signals];
  running.delete(id);
  if (endChildren) await killAllBut(() => [...earlier, ...running.values()]);
  return code ?? 128 + constants.signals[signal];
}

function reply(message: Reply): void {
  process.stdout.write(`${JSON.stringify(message)}\n`);
}

async function openPort({ host, port, socket }: Forward): Promise<Server> {
  const server = createServer({ allowHalfOpen: true }, (client) => {
    const runner = connect({ path: join(SOCKETS, socket), allowHalfOpen: true });
    pipeline(client, runner, client, () => {});
  });
  await once(server.listen(port, host), 'listening');
  return server;
}

/** Some programs read only the upper-case names, and some only the lower-case ones. */
function proxyVariables(url: string): Record<string, string> {
  const values = { HTTP_PROXY: url, HTTPS_PROXY: url, NO_PROXY: 'localhost,127.0.0.1,::1' };
  return Object.fromEntries(
    Object.entries(values).flatMap(([name, value]) => [
      [name, value],
      [name.toLowerCase(), value],
    ]),
  );
}

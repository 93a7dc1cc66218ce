// One bubblewrap process, with the launcher inside it and the sockets that lead out of it.
import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { createServer } from 'node:net';
import type { Env } from '@debrief/shared/settings';
import { forEachLine, LineFramer } from '@debrief/transcript';
import { z } from 'zod';
import { parseAs } from '../agents/files.ts';
import { programCommand } from '../processes/programs.ts';
import type { Started } from '../processes/supervise.ts';
import { type Destination, unbracket } from './hosts.ts';
import { ISOLATION } from './probe.ts';
import {
  type Forward,
  PROXY_SOCKET,
  type Reply,
  type Request,
  SOCKETS,
  type Start,
  streamSocket,
} from './protocol.ts';
import { connectTo, type Proxy, splice } from './proxy.ts';
import { Sockets } from './sockets.ts';

/** A command can freeze the launcher. If that does not answer a SIGKILL, the whole sandbox is ended. */
const LAUNCHER_PATIENCE_MS = 3000;
const KILLED = 137;
const COMPLAINT_CHARS = 2000;

/** The launcher shares its sandbox with the agent, so what it says is checked. */
const replySchema = z.object({ id: z.int(), code: z.int(), error: z.string().optional() });

export interface Setup {
  bwrap: string;
  mounts: string[];
  /** An empty folder for the sockets. */
  sockets: string;
  proxy: Proxy;
  /** Ports of this machine's loopback that appear on the sandbox's own. */
  forwarded: Destination[];
  /** For bubblewrap and the launcher themselves. */
  env: Env;
}

export class Bubblewrap {
  readonly #child: ChildProcessWithoutNullStreams;
  readonly #sockets: Sockets;
  readonly #closed: Promise<void>;
  readonly #awaited = new Map<number, (reply: Reply) => void>();
  #lastId = 0;
  #complaint = '';
  #ended = false;

  constructor({ bwrap, mounts, sockets, proxy, forwarded, env }: Setup) {
    this.#sockets = new Sockets(sockets);
    this.#sockets.serve(PROXY_SOCKET, proxy.createServer());
    const forwards = forwarded.map((destination, index) => this.#forward(destination, index));
    const args = [
      ...ISOLATION,
      ...mounts,
      '--ro-bind',
      sockets,
      SOCKETS,
      '--remount-ro',
      '/',
      '--chdir',
      '/',
      '--',
      ...programCommand('launcher'),
      JSON.stringify(forwards),
    ];
    const child = spawn(bwrap, args, { env, detached: true });
    this.#child = child;

    const replies = new LineFramer((block) => forEachLine(block, (line) => this.#heard(line)));
    child.stdout.on('data', (bytes: Buffer) => replies.push(bytes));
    child.stderr.on('data', (bytes: Buffer) => this.#complain(bytes.toString()));
    child.stdin.on('error', () => {});
    child.on('error', (error) => this.#complain(error.message));
    this.#closed = new Promise((resolve) => child.once('close', () => resolve(this.#onClose())));
  }

  get ended(): boolean {
    return this.#ended;
  }

  /** `abort` covers only the start. After that, the caller signals the process. */
  async start(command: Omit<Start, 'type' | 'id'>, abort: AbortSignal): Promise<Started> {
    const id = ++this.#lastId;
    const replied = new Promise<Reply>((resolve) => this.#awaited.set(id, resolve));
    const connected = Promise.all([
      this.#sockets.acceptOne(streamSocket(id, 'stdin')),
      this.#sockets.acceptOne(streamSocket(id, 'stdout')),
      this.#sockets.acceptOne(streamSocket(id, 'stderr')),
    ]);
    this.#send({ type: 'start', id, ...command });

    const giveUp = (): void => this.#endUnless(connected);
    abort.addEventListener('abort', giveUp);
    const pipes = await Promise.race([connected, this.#closed]).finally(() =>
      abort.removeEventListener('abort', giveUp),
    );
    if (!pipes) throw new Error(`The sandbox has stopped. ${this.#complaint}`.trim());

    const [stdin, stdout, stderr] = pipes;
    return {
      stdin: stdin.resume(),
      stdout,
      stderr,
      exited: replied.then(({ code, error }) => (error ? Promise.reject(new Error(error)) : code)),
      signal: (signal) => {
        this.#send({ type: 'signal', id, signal });
        if (signal === 'SIGKILL') this.#endUnless(replied);
      },
    };
  }

  /** Ends every process but the launcher, which would take long to start again. */
  async clear(): Promise<void> {
    if (this.#ended) return this.#closed;
    const id = ++this.#lastId;
    const replied = new Promise<Reply>((resolve) => this.#awaited.set(id, resolve));
    this.#send({ type: 'clear', id });
    this.#endUnless(replied);
    await replied;
  }

  /** When the first process of a PID namespace dies, the kernel kills all the others. */
  end(): Promise<void> {
    this.#ended = true;
    this.#child.stdin.destroy();
    this.#child.kill('SIGKILL');
    return this.#closed;
  }

  #endUnless(answer: Promise<unknown>): void {
    const timer = setTimeout(() => void this.end(), LAUNCHER_PATIENCE_MS).unref();
    const cancel = (): void => clearTimeout(timer);
    answer.then(cancel, cancel);
  }

  #forward(destination: Destination, index: number): Forward {
    const { host, port } = destination;
    const socket = `forward-${index}`;
    const server = createServer({ allowHalfOpen: true }, (client) => {
      connectTo(destination).then(
        (target) => splice(client, target),
        () => client.destroy(),
      );
    });
    this.#sockets.serve(socket, server);
    return { host: host === 'localhost' ? '127.0.0.1' : unbracket(host), port, socket };
  }

  #send(request: Request): void {
    this.#child.stdin.write(`${JSON.stringify(request)}\n`);
  }

  #heard(line: string): void {
    const reply = parseAs(replySchema, line);
    if (!reply) return;
    this.#awaited.get(reply.id)?.(reply);
    this.#awaited.delete(reply.id);
  }

  #complain(text: string): void {
    this.#complaint = (this.#complaint + text).slice(0, COMPLAINT_CHARS);
  }

  #onClose(): void {
    this.#ended = true;
    for (const [id, resolve] of this.#awaited) resolve({ id, code: KILLED });
    this.#sockets.close();
  }
}

// The agent's process, as the bridge holds it.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { Readable, Writable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { ndJsonStream, RequestError, type Stream } from '@agentclientprotocol/sdk';
import { firstLine } from '@debrief/shared/task';
import { messageOf } from '@debrief/shared/util';
import { forEachLine, LineFramer } from '@debrief/transcript';
import type { Argv } from '../../processes/place.ts';
import { watchRetries } from './silent-retries.ts';

/** A banner or a stray warning is let pass, but not this many lines in a row. */
const STRAY_LINES = 200;
const EXIT_GRACE_MS = 1000;

/** The agent itself failed, and not its model's provider. */
export class AgentFault extends Error {}

export interface AgentProcess {
  stream: Stream;
  /** Rejects once the agent can no longer be talked to. */
  broken: Promise<never>;
  end(): Promise<void>;
}

export function startAgent([program, ...args]: Argv): AgentProcess {
  // In a group of its own, so that the runner's SIGTERM reaches it as `session/cancel`.
  const child = spawn(program, args, { detached: true });
  child.stderr.pipe(process.stderr);
  const exited = once(child, 'exit').catch(() => {});

  const broken = new Promise<never>((_, reject) => {
    const fail = (message: string): void => reject(new AgentFault(message));
    child.on('error', (error) => fail(`Cannot start ${program} (${messageOf(error)}).`));
    child.on('exit', (code, signal) => {
      // Its last reply may still be in the pipe.
      setTimeout(
        fail,
        EXIT_GRACE_MS,
        `${program} exited with ${signal ?? `code ${code}`} in mid-turn.`,
      );
    });
    let strays = 0;
    const noteStray = (line: string): void => {
      console.error(firstLine(line, 1000));
      if (++strays === STRAY_LINES) fail(`${program} prints text that is not ACP.`);
    };
    onLines(child.stdout, (line) => {
      if (line.includes('"jsonrpc"')) strays = 0;
      else if (line.trim() && strays < STRAY_LINES) noteStray(line);
    });
    const retries = watchRetries((message) => reject(new RequestError(429, message)));
    onLines(child.stderr, (line) => retries.logged(line));
    child.stdout.on('data', () => retries.recovered());
  });
  broken.catch(() => {});

  return {
    stream: ndJsonStream(
      Writable.toWeb(child.stdin) as WritableStream<Uint8Array>,
      Readable.toWeb(child.stdout) as ReadableStream<Uint8Array>,
    ),
    broken,
    /** The runner ends whatever the agent leaves behind. */
    async end() {
      child.stdin.destroy();
      await Promise.race([exited, sleep(EXIT_GRACE_MS)]);
      child.kill('SIGKILL');
    },
  };
}

function onLines(stream: Readable, handle: (line: string) => void): void {
  const framer = new LineFramer((block) => forEachLine(block, handle));
  stream.on('data', (bytes: Buffer) => framer.push(bytes));
}

import { type ChildProcessByStdio, spawn } from 'node:child_process';
import { once } from 'node:events';
import type { Writable } from 'node:stream';
import type { Logger } from '@debrief/shared/service';
import { programCommand } from './programs.ts';
import { type Order, formatOrder } from './orders.ts';

const RESTART_MS = 200;

/** A process beside the runner, which kills its runs' processes when the runner cannot. */
export class Watchdog {
  readonly #orders = new Map<string, Order>();
  readonly #folder: string;
  readonly #log: Logger;
  #child: ChildProcessByStdio<Writable, null, null>;
  #stopping = false;

  /** `folder` is the runner's own, and is removed when the runner has gone. */
  constructor(folder: string, log: Logger) {
    this.#folder = folder;
    this.#log = log;
    this.#child = this.#spawn();
  }

  watch(order: Required<Order>): void {
    this.#orders.set(order.run, order);
    this.#send(order);
  }

  forget(run: string): void {
    this.#orders.delete(run);
    this.#send({ run });
  }

  async stop(): Promise<void> {
    this.#stopping = true;
    if (this.#child.exitCode !== null || this.#child.signalCode !== null) return;
    this.#child.stdin.end();
    await once(this.#child, 'exit');
  }

  #send(order: Order): void {
    this.#child.stdin.write(formatOrder(order));
  }

  #spawn(): ChildProcessByStdio<Writable, null, null> {
    const [node, program] = programCommand('watchdog');
    // In a session of its own, so that a signal to the runner's group does not take it too.
    const child = spawn(node, [program, this.#folder], {
      detached: true,
      env: { PATH: process.env.PATH },
      stdio: ['pipe', 'ignore', 'ignore'],
    });
    child.stdin.on('error', () => {});
    child.on('error', (err) => this.#log.error({ err }, 'cannot start the watchdog'));
    child.once('close', () => setTimeout(() => this.#restart(), RESTART_MS).unref());
    return child;
  }

  #restart(): void {
    if (this.#stopping) return;
    this.#log.warn('the watchdog died; starting another');
    this.#child = this.#spawn();
    for (const order of this.#orders.values()) this.#send(order);
  }
}

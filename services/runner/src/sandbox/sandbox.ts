// The second kind of `Place`: one sandbox, which holds a run's setup, its agent and its check.
import { existsSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import type { Env } from '@debrief/shared/settings';
import { type HostPattern, hostsOf, parseHostPattern } from '@debrief/shared/task';
import { collect } from '../processes/collect.ts';
import { MARK_VARIABLE } from '../processes/mark.ts';
import type { Captured, Exit, LongCommand, Place, ShortCommand } from '../processes/place.ts';
import { type Started, supervise } from '../processes/supervise.ts';
import type { ClaimedRun } from '../worker/claim.ts';
import { removeFolder } from '../workspace/folders.ts';
import { foldersOf, type RunFolders } from '../workspace/workspace.ts';
import { Bubblewrap } from './bubblewrap.ts';
import { type CliConfig, copyCliConfig, copyHomeFiles } from './cli-config.ts';
import { destinationOf, loopbackDestinations } from './hosts.ts';
import { linkIn, linkOut } from './link-files.ts';
import type { SandboxMachine } from './machine.ts';
import { hidden, mountArguments, writable } from './mounts.ts';
import { Proxy } from './proxy.ts';

/** These lead to the host's files or sockets, or hold the password of its proxy. */
const HOST_ONLY = /^(SSH_\w+|GIT_(SSH\w*|ASKPASS|CONFIG_GLOBAL)|XDG_\w+|(https?|all|no)_proxy)$/i;

export function isSandboxed({ task, runner }: Pick<ClaimedRun, 'task' | 'runner'>): boolean {
  return Boolean(task.sandbox) || runner.settings.DEBRIEF_SANDBOX === 'always';
}

export class Sandbox implements Place {
  readonly #machine: SandboxMachine | undefined;
  readonly #claimed: ClaimedRun;
  readonly #folders: RunFolders;
  /** Holds what the sandbox writes outside the workspace. */
  readonly #root: string;
  /** What the sandbox has in place of the adapter's folder; `link-files.ts` says why. */
  readonly #twin: string;
  #prepared: { cli: CliConfig; allowed: HostPattern[]; proxy: Proxy } | undefined;
  #bubblewrap: Bubblewrap | undefined;
  #starts = 0;
  #agentStarted = false;

  constructor(claimed: ClaimedRun) {
    this.#machine = claimed.runner.sandboxes;
    this.#claimed = claimed;
    this.#folders = foldersOf(claimed.folder);
    this.#root = `${claimed.folder}.sandbox`;
    this.#twin = join(this.#root, 'agent');
  }

  get refusedHosts(): string[] {
    return [...(this.#prepared?.proxy.refused ?? [])];
  }

  variables(): Env {
    return this.#prepare().cli.env;
  }

  async supervise(command: LongCommand): Promise<Exit> {
    const exit = await supervise(command, async () => {
      this.#open();
      if (command.phase === 'agent') {
        mkdirSync(this.#twin, { recursive: true, mode: 0o700 });
        linkIn(this.#folders.agentScratch, this.#twin);
        this.#agentStarted = true;
      }
      return this.#start(command, !command.keepChildren);
    });
    this.fetchAgentFiles();
    return exit;
  }

  capture(command: ShortCommand): Promise<Captured> {
    return collect(command, () => this.#start(command, false));
  }

  fetchAgentFiles(): void {
    if (this.#agentStarted) linkOut(this.#twin, this.#folders.agentScratch);
  }

  /** If the launcher does not answer it is ended, and the git that saves the work gets a new one. */
  async endProcesses(): Promise<void> {
    await this.#bubblewrap?.clear();
  }

  /** Unlike `endProcesses`, this relies on nothing inside the sandbox. */
  async end(): Promise<void> {
    await this.#bubblewrap?.end();
  }

  async remove(): Promise<void> {
    await this.end();
    await removeFolder(this.#root);
  }

  #start({ argv, cwd = '/', env, signal }: ShortCommand, endChildren: boolean): Promise<Started> {
    const { bubblewrap, home } = this.#open();
    const passed = Object.entries(env).filter(([name]) => !HOST_ONLY.test(name));
    const inside = { ...Object.fromEntries(passed), HOME: home, TMPDIR: '/tmp' };
    return bubblewrap.start({ argv, cwd, env: inside, endChildren }, signal);
  }

  #prepare(): { cli: CliConfig; allowed: HostPattern[]; proxy: Proxy } {
    if (this.#prepared) return this.#prepared;
    const { runner, adapter, task } = this.#claimed;
    const cli = copyCliConfig(adapter.cli, runner.env, join(this.#folders.agentScratch, 'config'));
    const allowed = [
      ...cli.endpoints.map(destinationOf),
      ...hostsOf(task.sandbox).flatMap((entry) => parseHostPattern(entry) ?? []),
    ];
    this.#prepared = { cli, allowed, proxy: new Proxy(allowed) };
    return this.#prepared;
  }

  #open(): { bubblewrap: Bubblewrap; home: string } {
    const machine = this.#machine;
    if (!machine) throw new Error('This runner cannot make a sandbox.');
    if (!this.#bubblewrap || this.#bubblewrap.ended) this.#bubblewrap = this.#launch(machine);
    return { bubblewrap: this.#bubblewrap, home: machine.home };
  }

  #launch(machine: SandboxMachine): Bubblewrap {
    const { cli, allowed, proxy } = this.#prepare();
    const { adapter, run, runner } = this.#claimed;
    // New ones each time: bubblewrap makes mount points in them, and would follow a planted link.
    const fresh = join(this.#root, String(++this.#starts));
    const [home, tmp, sockets] = [join(fresh, 'home'), join(fresh, 'tmp'), join(fresh, 'sockets')];
    for (const folder of [home, tmp, sockets, this.#twin]) {
      mkdirSync(folder, { recursive: true, mode: 0o700 });
    }
    copyHomeFiles(adapter.cli, runner.env, home);

    const mounts = mountArguments(
      [...machine.readable(adapter.command ?? []), ...cli.readable],
      [
        writable(tmp, '/tmp'),
        writable(home, machine.home),
        writable(this.#twin, this.#folders.agentScratch),
        writable(this.#claimed.folder),
        writable(this.#folders.scratch),
      ],
      machine.hidden.filter((path) => existsSync(path)).map(hidden),
    );
    // By this mark the watchdog finds bubblewrap, if the runner is paused.
    const env = { [MARK_VARIABLE]: `${run.id}/sandbox` };
    const forwarded = loopbackDestinations(allowed);
    return new Bubblewrap({ bwrap: machine.bwrap, mounts, sockets, proxy, forwarded, env });
  }
}

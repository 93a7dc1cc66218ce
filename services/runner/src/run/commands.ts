import { resolve } from 'node:path';
import { agentEnvironment, type Env, isDebriefSecret } from '@debrief/shared/settings';
import type { OutputStream } from '@debrief/shared/store';
import { credentialsIn, kindOf } from '@debrief/shared/task';
import { secretsIn } from '../output/mask.ts';
import type { OutputWriter } from '../output/writer.ts';
import type { Exit, LongCommand, Place } from '../processes/place.ts';
import type { ClaimedRun } from '../worker/claim.ts';
import type { Lease } from '../worker/lease.ts';

type Command = Pick<LongCommand, 'phase' | 'argv' | 'env' | 'stdin' | 'keepChildren'> & {
  /** Ends the command early. A halt of the run always does. */
  signal?: AbortSignal;
  /** Sees the masked output before it is stored. */
  onOutput?: (stream: OutputStream, bytes: Buffer) => void;
};

/** Runs commands in a run's workspace: in its place, under its lease, with output masked and stored. */
export class Commands {
  readonly secrets: string[];
  readonly #claimed: ClaimedRun;
  readonly #place: Place;
  readonly #lease: Lease;
  readonly #output: OutputWriter;

  constructor(claimed: ClaimedRun, place: Place, lease: Lease, output: OutputWriter) {
    const { runner, task } = claimed;
    this.secrets = [
      ...secretsIn(runner.env),
      ...Object.values(projectSecrets(claimed)),
      ...credentialsIn(task.fetch_url ?? ''),
    ];
    this.#claimed = claimed;
    this.#place = place;
    this.#lease = lease;
    this.#output = output;
  }

  /** The allow-listed environment, plus the runner's variables that start with one of `prefixes`. */
  environment(prefixes: readonly string[] = []): Env {
    const { runner, task, run } = this.#claimed;
    return {
      ...agentEnvironment(runner.env, prefixes),
      ...projectSecrets(this.#claimed),
      ...this.#place.variables(),
      DEBRIEF_TASK_ID: task.id,
      DEBRIEF_RUN: String(run.number),
      DEBRIEF_RUN_KIND: kindOf(run),
      // From a plain folder, git would otherwise find a repository that holds DEBRIEF_HOME.
      GIT_CEILING_DIRECTORIES: runner.folder,
    };
  }

  /** The secrets that this environment holds, and those in the repository's URL. */
  secretsGiven(prefixes: readonly string[]): string[] {
    const { runner, task } = this.#claimed;
    const given = new Set([
      ...Object.values(agentEnvironment(runner.env, prefixes)),
      ...Object.values(projectSecrets(this.#claimed)),
      ...credentialsIn(task.fetch_url ?? ''),
    ]);
    return this.secrets.filter((secret) => given.has(secret));
  }

  /** Resolves also when a halt ended the command, with `halted` saying why. */
  async run({ signal, onOutput, ...command }: Command): Promise<Exit & Pick<Lease, 'halted'>> {
    const lease = this.#lease;
    lease.progress.phase = command.phase;
    const exit = await this.#place.supervise({
      ...command,
      cwd: resolve(this.#claimed.folder, this.#claimed.task.repo?.dir ?? '.'),
      secrets: this.secrets,
      signal: signal ? AbortSignal.any([lease.signal, signal]) : lease.signal,
      checkDeadline: () => lease.checkDeadline(),
      onOutput: (stream, bytes) => {
        lease.progress.last_output_at = new Date().toISOString();
        onOutput?.(stream, bytes);
        // Stdout is the agent's alone, since the summary is read from it.
        return this.#output.write(command.phase === 'agent' ? stream : 'stderr', bytes);
      },
    });
    if (command.phase !== 'setup') lease.progress.phase = 'save';
    return { ...exit, halted: lease.halted };
  }

  /** Brings the adapter's folder up to date with an agent that is still at work. */
  fetchAgentFiles(): void {
    this.#place.fetchAgentFiles();
  }

  /** Ends what the setup or a halted git command left. The agent and the check leave nothing. */
  async endLeftovers(): Promise<void> {
    if (this.#claimed.task.setup || this.#lease.halted) await this.#place.endProcesses();
  }
}

/** The runner's values for the names that the task's project lists. */
function projectSecrets({ runner, task }: ClaimedRun): Record<string, string> {
  const names = (task.secrets ?? []).filter((name) => !isDebriefSecret(name));
  return Object.fromEntries(names.map((name) => [name, runner.env[name] ?? '']));
}

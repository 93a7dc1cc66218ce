// Git has two sides here. The workspace's git reads what an agent wrote, so it runs in the run's
// place and has no credentials. The host's git has the user's credentials, config and signing key,
// so it works only in repositories that no agent can write to.
import { availableParallelism } from 'node:os';
import { agentEnvironment, type Env } from '@debrief/shared/settings';
import { credentialsIn, withoutCredentials } from '@debrief/shared/task';
import type { Argv, Captured, Place } from '../processes/place.ts';
import { explainAccess, tokenConfig } from './forge-token.ts';

/** The name of the task's repository in the host's commands. No file ever holds its URL. */
export const REMOTE = 'debrief-remote';

const PASSED_TO_WORKSPACE = ['GIT_AUTHOR_', 'GIT_COMMITTER_', 'GIT_CONFIG_GLOBAL'];
/** A runner that was started from a git hook has these, and they name another repository. */
const NAMES_A_REPOSITORY =
  /^GIT_(DIR|COMMON_DIR|WORK_TREE|INDEX_FILE|OBJECT_DIRECTORY|NAMESPACE|TRACE\w*)$/;

/** With more, a checkout waits for the disk, and other runs for the cores. */
const MAX_CHECKOUT_WORKERS = 8;

const CONFIG = {
  // No hook may run, and nothing may stay running in the background.
  'core.hooksPath': '/dev/null',
  'core.fsmonitor': 'false',
  'gc.auto': '0',
  'maintenance.auto': 'false',
  'core.compression': '1',
  'core.splitIndex': 'false',
  // With `minimal`, two files of one size and age could swap places unseen.
  'core.checkStat': 'default',
  'checkout.workers': String(Math.min(availableParallelism(), MAX_CHECKOUT_WORKERS)),
  // A name that is not UTF-8 survives the trip through a string only when it is quoted.
  'core.quotePath': 'true',
  'submodule.recurse': 'false',
  'http.lowSpeedLimit': '1',
  'http.lowSpeedTime': '60',
};

export interface GitOptions {
  signal: AbortSignal;
  env?: Env;
  /** Settings for this command alone. Unlike `-c`, they do not show in `ps`. */
  config?: Record<string, string>;
  input?: string;
  /** Appends stdout to this file, which the host opens. */
  appendTo?: string;
}

/** Git, for one run. `run` throws git's own reason; `attempt` reports a failure as a value. */
export interface Git {
  run(cwd: string, args: string[], options: GitOptions): Promise<string>;
  attempt(cwd: string, args: string[], options: GitOptions): Promise<Captured>;
  /** Runs a shell script where git runs, with git's environment. `args` are its "$@". */
  shell(cwd: string, script: string, args: string[], options: GitOptions): Promise<Captured>;
}

/** For a workspace. It never downloads LFS content, which the host brings. */
export function createGit(place: Place, runnerEnv: Env): Git {
  const env = { ...agentEnvironment(runnerEnv, PASSED_TO_WORKSPACE), GIT_LFS_SKIP_SMUDGE: '1' };
  return gitIn(place, env, '');
}

/** For mirrors. A credential helper or `GIT_ASKPASS` may read any variable, so it gets them all. */
export function createHostGit(host: Place, runnerEnv: Env, url: string, taskUrl = url): Git {
  const all = Object.entries(agentEnvironment(runnerEnv, ['']));
  const env = Object.fromEntries(all.filter(([name]) => !NAMES_A_REPOSITORY.test(name)));
  // A checkout made with --filter=blob:none must fetch what it lacks before it can serve it.
  const whole = withConfig(
    { GIT_NO_LAZY_FETCH: '0', ...env },
    tokenConfig(runnerEnv, url, taskUrl),
  );
  return gitIn(host, whole, url, (stderr) => explainAccess(stderr, runnerEnv, url));
}

function gitIn(place: Place, baseEnv: Env, url: string, explain = (stderr: string) => stderr): Git {
  async function capture(cwd: string, argv: Argv, options: GitOptions): Promise<Captured> {
    const { signal, env, config, input: stdin, appendTo } = options;
    signal.throwIfAborted();
    const remote = url && argv.includes(REMOTE) && { [`remote.${REMOTE}.url`]: url };
    const whole = { ...withConfig(baseEnv, { ...CONFIG, ...remote, ...config }), ...env };
    const result = await place.capture({ argv, cwd, env: whole, stdin, appendTo, signal });
    signal.throwIfAborted();
    return { ...result, stderr: explain(redact(result.stderr, url)) };
  }

  return {
    attempt: (cwd, args, options) => capture(cwd, ['git', ...args], options),
    shell: (cwd, script, args, options) =>
      capture(cwd, ['/bin/sh', '-c', script, 'sh', ...args], options),
    async run(cwd, args, options) {
      const { ok, stdout, stderr } = await capture(cwd, ['git', ...args], options);
      if (!ok) throw new Error(`git ${args[0]} failed: ${stderr}`);
      return stdout;
    },
  };
}

/** Settings travel in the environment, after any that the user put there. */
function withConfig(env: Env, config: Record<string, string>): Env {
  const first = Number(env.GIT_CONFIG_COUNT ?? 0);
  const pairs = Object.entries(config).flatMap(([key, value], i) => [
    [`GIT_CONFIG_KEY_${first + i}`, key],
    [`GIT_CONFIG_VALUE_${first + i}`, value],
  ]);
  return {
    ...env,
    ...(Object.fromEntries(pairs) as Env),
    GIT_CONFIG_COUNT: String(first + pairs.length / 2),
    GIT_ALLOW_PROTOCOL: 'file:git:http:https:ssh',
    GIT_TERMINAL_PROMPT: '0',
    // After `git replace`, the diff would show other files than the commits hold.
    GIT_NO_REPLACE_OBJECTS: '1',
    SSH_ASKPASS_REQUIRE: 'never',
    // `tree.ts` matches some of git's warnings, so they must be in English.
    LC_ALL: 'C',
  };
}

function redact(message: string, url: string): string {
  if (!url) return message;
  const named = message.replaceAll(url, REMOTE).replaceAll(REMOTE, () => withoutCredentials(url));
  return credentialsIn(url).reduce((text, secret) => text.replaceAll(secret, '[masked]'), named);
}

/** The records of git's output: its lines, or with `-z` what lies between NULs. */
export function split(output: string, separator: '\n' | '\0' = '\n'): string[] {
  return output.split(separator).filter(Boolean);
}

/** Input for a command that reads one record from each line. */
export function asLines(records: string[]): string {
  return records.map((record) => `${record}\n`).join('');
}

const EMPTY_TREES = {
  sha1: '4b825dc642cb6eb9a060e54bf8d69288fbee4904',
  sha256: '6ef19b41225c5369f1c104d45d8d85efa9b057b53b14b4b9b939dd74decc5321',
};

export type ObjectFormat = keyof typeof EMPTY_TREES;

export function formatOf(sha: string): ObjectFormat {
  return sha.length === EMPTY_TREES.sha256.length ? 'sha256' : 'sha1';
}

/** Every repository knows this tree. It is the base of a task that starts from nothing. */
export function emptyTree(format: ObjectFormat = 'sha1'): string {
  return EMPTY_TREES[format];
}

export function isEmptyTree(sha: string): boolean {
  return sha === emptyTree(formatOf(sha));
}

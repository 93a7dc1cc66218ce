import { agentEnvironment, type Env } from '@debrief/shared/settings';
import { credentialsIn, withoutCredentials } from '@debrief/shared/task';
import type { Captured, Place } from '../processes/place.ts';

/** The name of the task's repository in Debrief's own commands. No file ever holds its URL. */
export const REMOTE = 'debrief-remote';

const PASSED = [
  'SSH_AUTH_SOCK',
  'GIT_SSH',
  'GIT_SSL_',
  'GIT_AUTHOR_',
  'GIT_COMMITTER_',
  'GIT_CONFIG_GLOBAL',
];

const CONFIG = {
  // No hook may run, and nothing may stay running in the background.
  'core.hooksPath': '/dev/null',
  'core.fsmonitor': 'false',
  'gc.auto': '0',
  'maintenance.auto': 'false',
  'core.compression': '1',
  'core.splitIndex': 'false',
  'http.lowSpeedLimit': '1',
  'http.lowSpeedTime': '60',
};

export interface GitOptions {
  signal: AbortSignal;
  env?: Env;
  input?: string;
  /** Appends stdout to this file. */
  appendTo?: string;
}

/** Git, for one run. `run` throws git's own reason; `attempt` reports a failure as a value. */
export interface Git {
  run(cwd: string, args: string[], options: GitOptions): Promise<string>;
  attempt(cwd: string, args: string[], options: GitOptions): Promise<Captured>;
}

export function createGit(place: Place, runnerEnv: Env, url = ''): Git {
  const attempt: Git['attempt'] = async (cwd, args, { signal, env, input, appendTo }) => {
    signal.throwIfAborted();
    const result = await place.capture({
      argv: ['git', ...args],
      cwd,
      env: { ...gitEnvironment(runnerEnv, args.includes(REMOTE) ? url : ''), ...env },
      stdin: input,
      appendTo,
      signal,
    });
    signal.throwIfAborted();
    return { ...result, stderr: redact(result.stderr, url) };
  };

  return {
    attempt,
    async run(cwd, args, options) {
      const { ok, stdout, stderr } = await attempt(cwd, args, options);
      if (!ok) throw new Error(`git ${args[0]} failed: ${stderr}`);
      return stdout;
    },
  };
}

/** Settings travel in the environment, where other users' `ps` does not show the URL. */
function gitEnvironment(runnerEnv: Env, url: string): Env {
  const config = Object.entries({ ...CONFIG, ...(url && { [`remote.${REMOTE}.url`]: url }) });
  const pairs = config.flatMap(([key, value], i) => [
    [`GIT_CONFIG_KEY_${i}`, key],
    [`GIT_CONFIG_VALUE_${i}`, value],
  ]);
  return {
    ...agentEnvironment(runnerEnv, PASSED),
    ...(Object.fromEntries(pairs) as Env),
    GIT_CONFIG_COUNT: String(config.length),
    GIT_ALLOW_PROTOCOL: 'file:git:http:https:ssh',
    GIT_TERMINAL_PROMPT: '0',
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

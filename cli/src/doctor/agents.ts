import { homedir } from 'node:os';
import { join } from 'node:path';
import type { AgentAdapter } from '@debrief/runner/agents/adapter';
import { loadAgents } from '@debrief/runner/agents/registry';
import { agentEnvironment, type Env } from '@debrief/shared/settings';
import { readIfPresent } from '../home.ts';
import { type Finding, probe, ProbeTimeout } from './finding.ts';

interface Cli {
  npmPackage: string;
  logIn: string;
  /** Whether it has credentials. No model is called, so they may still have expired. */
  hasLogin(env: Env): Promise<boolean>;
}

const CLIS: Record<string, Cli> = {
  claude: {
    npmPackage: '@anthropic-ai/claude-code',
    logIn: 'Run `claude auth login`, or set ANTHROPIC_API_KEY',
    hasLogin: async (env) => (await probe('claude', ['auth', 'status'], env)) !== undefined,
  },
  codex: {
    npmPackage: '@openai/codex',
    logIn: 'Run `codex login`, or set CODEX_API_KEY',
    async hasLogin(env) {
      // `login status` knows of neither this variable, nor the key of another provider.
      const config = await readIfPresent(
        join(env.CODEX_HOME || inHome(env, '.codex'), 'config.toml'),
      );
      const keys = [...(config ?? '').matchAll(/^\s*env_key\s*=\s*["'](\w+)/gm)].map(
        ([, name]) => name,
      );
      if (['CODEX_API_KEY', ...keys].some((name) => name && env[name])) return true;
      return (await probe('codex', ['login', 'status'], env)) !== undefined;
    },
  },
  gemini: {
    npmPackage: '@google/gemini-cli',
    logIn: 'Run `gemini` once to sign in, or set GEMINI_API_KEY',
    // It has no command that reports its login.
    async hasLogin(env) {
      if (env.GEMINI_API_KEY || env.GOOGLE_API_KEY || env.GOOGLE_GENAI_USE_VERTEXAI) return true;
      const folder = join(env.GEMINI_CLI_HOME || inHome(env), '.gemini');
      return (await readIfPresent(join(folder, 'oauth_creds.json'))) !== undefined;
    },
  },
  opencode: {
    npmPackage: 'opencode-ai',
    logIn: 'Run `opencode auth login`',
    async hasLogin(env) {
      // `auth list` knows of stored logins and of keys in variables, but not of those in a config.
      const folder =
        env.OPENCODE_CONFIG_DIR || join(env.XDG_CONFIG_HOME || inHome(env, '.config'), 'opencode');
      const files = ['opencode.json', 'opencode.jsonc'].map((name) =>
        readIfPresent(join(folder, name)),
      );
      const configs = [env.OPENCODE_CONFIG_CONTENT, ...(await Promise.all(files))].join('\n');
      if (configs.includes('"apiKey"')) return true;
      const offline = { ...env, OPENCODE_DISABLE_MODELS_FETCH: '1' };
      const listed = (await probe('opencode', ['auth', 'list'], offline)) ?? '';
      return /\b[1-9]\d* (?:credential|environment variable)/.test(listed);
    },
  },
};

export async function checkAgents(env: Env): Promise<Finding[]> {
  const adapters = await loadAgents({ path: env.PATH, agentsFile: env.DEBRIEF_AGENTS_FILE });
  // The agents file may have a command of its own called opencode.
  const installed = await loadAgents({ path: env.PATH, agentsFile: undefined });
  const clis = Object.entries(CLIS).map(([name, cli]) =>
    checkCli(
      name,
      cli,
      installed.find(({ type }) => type === name),
      env,
    ).catch((error: unknown): Finding => {
      if (!(error instanceof ProbeTimeout)) throw error;
      const fix = 'Try again when this machine is less busy, or run that command yourself.';
      return { check: name, level: 'warn', detail: error.message, fix };
    }),
  );
  const offered = adapters.map(({ type }) => type).join(', ');
  return [
    ...(await Promise.all(clis)),
    { check: 'agents', level: 'ok', detail: `a runner here offers ${offered}` },
  ];
}

async function checkCli(
  check: string,
  cli: Cli,
  adapter: AgentAdapter | undefined,
  own: Env,
): Promise<Finding> {
  const install = `npm install --global ${cli.npmPackage}`;
  if (!adapter) return { check, level: 'warn', detail: 'not on PATH', fix: install };

  const env = agentEnvironment(own, adapter.envPrefixes);
  const [version] = (await probe(check, ['--version'], env))?.split('\n') ?? [];
  if (version === undefined) {
    return { check, level: 'fail', detail: `\`${check} --version\` fails`, fix: install };
  }
  if (await cli.hasLogin(env)) return { check, level: 'ok', detail: `${version}, logged in` };
  return {
    check,
    level: 'warn',
    detail: `${version}, no login found`,
    fix: `${cli.logIn}. Name any other variable that it needs in DEBRIEF_PASS_ENV.`,
  };
}

function inHome(env: Env, ...names: string[]): string {
  return join(env.HOME || homedir(), ...names);
}

// What an agent's CLI needs in a sandbox: its login and settings, and its model's address.
// It gets a copy. The user's own folder holds other conversations, and a hook that the agent wrote
// there would later run outside.
import { copyFileSync, existsSync, mkdirSync, readFileSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { agentEnvironment, type Env } from '@debrief/shared/settings';
import { parse as parseToml } from 'smol-toml';
import { z } from 'zod';
import { type Cli, ENV_PREFIXES } from '../agents/adapter.ts';
import { homeOf, parseAs } from '../agents/files.ts';

interface CliFiles {
  /** The variable that moves its folder. */
  variable: string;
  /** The folder's place in the user's home, when the variable is unset. */
  folder: string;
  /** What is taken from the folder. */
  entries: string[];
  /** Files elsewhere in the user's home, which no variable of its own moves. */
  homeFiles?: string[];
  /** The URLs of its model. */
  endpoints(env: Env, folder: string): (string | undefined)[];
}

const claudeSettingsSchema = z.object({ env: z.record(z.string(), z.coerce.string()) });

const codexConfigSchema = z.looseObject({
  model_provider: z.string().default('openai'),
  model_providers: z.record(z.string(), z.object({ base_url: z.string().optional() })).default({}),
  openai_base_url: z.string().optional(),
  chatgpt_base_url: z.string().default('https://chatgpt.com'),
});

const OPENCODE_CONFIGS = ['opencode.json', 'opencode.jsonc'];
const OPENCODE_LOGINS = '.local/share/opencode/auth.json';
/** It knows hundreds. Any other needs a `baseURL` in its config, or an entry in `allow_hosts`. */
const OPENCODE_PROVIDERS = [
  { id: 'anthropic', key: 'ANTHROPIC_API_KEY', url: 'https://api.anthropic.com' },
  { id: 'openai', key: 'OPENAI_API_KEY', url: 'https://api.openai.com' },
  { id: 'google', key: 'GEMINI_API_KEY', url: 'https://generativelanguage.googleapis.com' },
  { id: 'openrouter', key: 'OPENROUTER_API_KEY', url: 'https://openrouter.ai' },
  { id: 'opencode', key: 'OPENCODE_API_KEY', url: 'https://opencode.ai' },
];

const CLIS: Record<Cli, CliFiles> = {
  claude: {
    variable: 'CLAUDE_CONFIG_DIR',
    folder: '.claude',
    entries: [
      '.credentials.json',
      'settings.json',
      'CLAUDE.md',
      'agents',
      'commands',
      'hooks',
      'output-styles',
      'plugins',
      'rules',
      'skills',
    ],
    endpoints(env, folder) {
      const settings = parseAs(claudeSettingsSchema, textOf(join(folder, 'settings.json')));
      const all = { ...env, ...settings?.env };
      return [
        all.ANTHROPIC_BASE_URL || 'https://api.anthropic.com',
        all.ANTHROPIC_BEDROCK_BASE_URL,
        all.ANTHROPIC_VERTEX_BASE_URL,
      ];
    },
  },
  codex: {
    variable: 'CODEX_HOME',
    folder: '.codex',
    entries: ['auth.json', 'config.toml', '.env', 'AGENTS.md', 'prompts', 'rules', 'skills'],
    endpoints(env, folder) {
      const config = readCodexConfig(join(folder, 'config.toml'));
      if (!config) return [];
      const provider = config.model_providers[config.model_provider]?.base_url;
      const own = provider ?? config.openai_base_url ?? env.OPENAI_BASE_URL;
      return own ? [own] : ['https://api.openai.com', config.chatgpt_base_url];
    },
  },
  gemini: {
    variable: 'GEMINI_CLI_HOME',
    folder: '',
    entries: [
      'oauth_creds.json',
      'google_accounts.json',
      'settings.json',
      '.env',
      'GEMINI.md',
      'agents',
      'commands',
      'extensions',
      'policies',
      'skills',
    ].map((name) => join('.gemini', name)),
    endpoints(env, folder) {
      const own = env.GOOGLE_GEMINI_BASE_URL || env.GOOGLE_VERTEX_BASE_URL;
      if (own) return [own];
      const signedIn = existsSync(join(folder, '.gemini', 'oauth_creds.json'));
      const services = ['generativelanguage', ...(signedIn ? ['cloudcode-pa', 'oauth2'] : [])];
      return services.map((service) => `https://${service}.googleapis.com`);
    },
  },
  opencode: {
    variable: 'OPENCODE_CONFIG_DIR',
    folder: '.config/opencode',
    entries: [...OPENCODE_CONFIGS, 'AGENTS.md', 'agents', 'commands', 'skills'],
    homeFiles: [OPENCODE_LOGINS],
    endpoints(env, folder) {
      const files = OPENCODE_CONFIGS.map((name) => textOf(join(folder, name)));
      const configs = [env.OPENCODE_CONFIG_CONTENT, ...files].join('\n');
      const own = [...configs.matchAll(/"baseURL"\s*:\s*"([^"]+)"/g)].map(([, url]) => url);
      const logins = parseAs(z.looseObject({}), textOf(join(homeOf(env), OPENCODE_LOGINS)));
      const given = agentEnvironment(env, ENV_PREFIXES.opencode);
      const known = OPENCODE_PROVIDERS.filter(({ id, key }) => logins?.[id] ?? given[key]);
      return [...own, ...known.map(({ url }) => url)];
    },
  },
};

export interface CliConfig {
  /** Points the CLI, and its adapter, at the copy. */
  env: Env;
  /** The user's folders that the copy links to, such as skills. */
  readable: string[];
  endpoints: URL[];
}

export function copyCliConfig(type: Cli | undefined, env: Env, into: string): CliConfig {
  const cli = type && CLIS[type];
  if (!cli) return { env: {}, readable: [], endpoints: [] };

  const original = env[cli.variable] || join(homeOf(env), cli.folder);
  const readable: string[] = [];
  mkdirSync(into, { recursive: true, mode: 0o700 });
  for (const entry of cli.entries.filter((name) => existsSync(join(original, name)))) {
    const [from, to] = [join(original, entry), join(into, entry)];
    mkdirSync(join(to, '..'), { recursive: true });
    if (statSync(from).isDirectory()) {
      symlinkSync(from, to);
      readable.push(from);
    } else {
      copyFileSync(from, to);
    }
  }
  const urls = cli.endpoints(env, original);
  const endpoints = urls.flatMap((url) => (url && URL.canParse(url) ? [new URL(url)] : []));
  return { env: { [cli.variable]: into }, readable, endpoints };
}

/** `home` is the sandbox's own, and must be new: a link that an agent planted would be followed. */
export function copyHomeFiles(type: Cli | undefined, env: Env, home: string): void {
  for (const name of (type && CLIS[type].homeFiles) ?? []) {
    const [from, to] = [join(homeOf(env), name), join(home, name)];
    if (!existsSync(from)) continue;
    mkdirSync(join(to, '..'), { recursive: true });
    copyFileSync(from, to);
  }
}

function readCodexConfig(path: string): z.infer<typeof codexConfigSchema> | undefined {
  try {
    return codexConfigSchema.parse(parseToml(textOf(path)));
  } catch {
    // Codex itself will say what is wrong with the file.
    return undefined;
  }
}

function textOf(path: string): string {
  return existsSync(path) ? new TextDecoder().decode(readFileSync(path)) : '';
}

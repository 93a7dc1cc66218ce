// Points the real agent CLIs at scripted models, with made-up keys and nothing of the caller's.
import { mkdir, writeFile } from 'node:fs/promises';
import { delimiter, dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { ScriptedModel } from './models/scripted-model.ts';

/** The folder that holds the pinned `claude`, `codex` and `gemini`. */
export const AGENT_CLIS_PATH = fileURLToPath(
  new URL('../agent-clis/node_modules/.bin', import.meta.url),
);

export const MADE_UP_KEY = 'made-up-key-for-a-scripted-model';

type Model = Pick<ScriptedModel, 'url'>;
export type Models = Partial<Record<'claude' | 'codex' | 'gemini', Model>>;
type Env = Record<string, string>;

/**
 * Sets up `home` as a user's who is logged in to these CLIs. Returns the whole environment for
 * them, or for a runner that is to start them.
 */
export async function agentEnvironment(home: string, models: Models): Promise<Env> {
  await mkdir(home, { recursive: true });
  return {
    HOME: home,
    PATH: [AGENT_CLIS_PATH, dirname(process.execPath), '/usr/bin', '/bin'].join(delimiter),
    ...(models.claude && claudeEnvironment(models.claude)),
    ...(models.codex && (await setUpCodex(home, models.codex))),
    ...(models.gemini && (await setUpGemini(home, models.gemini))),
  };
}

function claudeEnvironment({ url }: Model): Env {
  return {
    ANTHROPIC_BASE_URL: url,
    ANTHROPIC_API_KEY: MADE_UP_KEY,
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
  };
}

/** OpenCode, offline, on a scripted Anthropic model. */
export function openCodeEnvironment({ url }: Model): Env {
  const model = { limit: { context: 200_000, output: 8000 }, cost: { input: 3, output: 15 } };
  const scripted = {
    npm: '@ai-sdk/anthropic',
    options: { baseURL: `${url}/v1`, apiKey: MADE_UP_KEY },
    models: { small: model, large: model },
  };
  return {
    OPENCODE_DISABLE_MODELS_FETCH: '1',
    OPENCODE_DISABLE_AUTOUPDATE: '1',
    OPENCODE_DISABLE_LSP_DOWNLOAD: '1',
    OPENCODE_PURE: '1',
    OPENCODE_CONFIG_CONTENT: JSON.stringify({
      model: 'scripted/small',
      enabled_providers: ['scripted'],
      provider: { scripted },
      share: 'disabled',
      snapshot: false,
      agent: { title: { disable: true } },
    }),
    npm_config_offline: 'true',
    DEBRIEF_PASS_ENV: 'npm_config_offline',
  };
}

async function setUpCodex(home: string, { url }: Model): Promise<Env> {
  await writeConfig(
    join(home, '.codex', 'config.toml'),
    `model_provider = "scripted"
check_for_update_on_startup = false

[analytics]
enabled = false

[feedback]
enabled = false

[features]
plugins = false
apps = false
# In a terminal it would start a server that outlives the test, and that looks for updates.
daemon_auto_start = false
daemon_updates = false

[model_providers.scripted]
name = "scripted"
base_url = "${url}/v1"
wire_api = "responses"
env_key = "OPENAI_API_KEY"
request_max_retries = 0
stream_max_retries = 1
`,
  );
  return { OPENAI_API_KEY: MADE_UP_KEY };
}

async function setUpGemini(home: string, { url }: Model): Promise<Env> {
  await writeConfig(
    join(home, '.gemini', 'settings.json'),
    JSON.stringify({
      security: { auth: { selectedType: 'gemini-api-key' } },
      privacy: { usageStatisticsEnabled: false },
      general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
      // With no model named, Gemini first asks another model to choose one.
      model: { name: 'gemini-2.5-pro' },
    }),
  );
  return { GOOGLE_GEMINI_BASE_URL: url, GEMINI_API_KEY: MADE_UP_KEY };
}

async function writeConfig(path: string, content: string): Promise<void> {
  await mkdir(dirname(path), { recursive: true });
  await writeFile(path, content);
}

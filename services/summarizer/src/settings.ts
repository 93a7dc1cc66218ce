import { type Env, parseSettings } from '@debrief/shared/settings';
import { z } from 'zod';
import type { JudgeOptions } from './judge.ts';
import { guarded, type Provider, type Send } from './models/model.ts';

/** Imported on first use: the SDKs take longer to load than most logs take to read. */
const PROVIDERS = {
  anthropic: () => import('./models/anthropic.ts'),
  openai: () => import('./models/openai.ts'),
  'claude-cli': () => import('./models/claude-cli.ts'),
} satisfies Record<string, () => Promise<{ connect: Provider }>>;

/** Each `claude` process takes about 150 MB. */
const CALLS_AT_ONCE = { anthropic: 8, openai: 8, 'claude-cli': 4 };

const urlError = 'must be an http or https base URL, with no user name or password in it';

const judgeSettings = z
  .object({
    DEBRIEF_MODEL_PROVIDER: z
      .enum(['none', 'anthropic', 'openai', 'claude-cli'], {
        error: 'must be none, anthropic, openai or claude-cli',
      })
      .default('none'),
    DEBRIEF_MODEL: z.string().optional(),
    DEBRIEF_MODEL_URL: z
      .url({ protocol: /^https?$/, error: urlError, abort: true })
      .refine((url) => !/^[^/]*\/\/[^/]*@/.test(url), urlError)
      .optional(),
    DEBRIEF_MODEL_KEY: z
      .string()
      .trim()
      .regex(/^[!-~]+$/, 'must be printable ASCII with no spaces')
      .optional(),
    DEBRIEF_VERDICT: z
      .enum(['auto', 'always'], { error: 'must be auto or always' })
      .default('auto'),
  })
  .refine(
    ({ DEBRIEF_MODEL_PROVIDER: provider, DEBRIEF_MODEL_KEY: key, DEBRIEF_MODEL_URL: url }) =>
      key || url || provider === 'none' || provider === 'claude-cli',
    {
      path: ['DEBRIEF_MODEL_KEY'],
      error: "must be the provider's API key, unless DEBRIEF_MODEL_URL names a server without one",
    },
  );

export function judgeOptionsFrom(env: Env): JudgeOptions {
  const settings = parseSettings(judgeSettings, env);
  const { DEBRIEF_MODEL: name, DEBRIEF_MODEL_URL: url, DEBRIEF_MODEL_KEY: key } = settings;
  if (settings.DEBRIEF_MODEL_PROVIDER === 'none') return {};

  const load = PROVIDERS[settings.DEBRIEF_MODEL_PROVIDER];
  const connect = async (): Promise<Send> => (await load()).connect({ name, url, key, env });
  return {
    model: guarded(connect, key, CALLS_AT_ONCE[settings.DEBRIEF_MODEL_PROVIDER]),
    always: settings.DEBRIEF_VERDICT === 'always',
  };
}

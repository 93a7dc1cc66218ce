import { z } from 'zod';
import { type Env, numberSetting } from './settings.ts';

/** By host, as a URL's `host` gives it. */
export type ForgeTokens = ReadonlyMap<string, string>;

const ENTRY = /^((?:[\w.-]+|\[[\da-f:]+\])(?::\d+)?)\s*=\s*([\x21-\x7e]+)$/i;

export const forgeTokensSetting = z
  .string()
  .default('')
  .transform((list, context): ForgeTokens => {
    const tokens = new Map<string, string>();
    const entries = list.split(',').map((entry) => entry.trim());
    for (const [index, entry] of entries.entries()) {
      if (!entry) continue;
      const [, written, token] = ENTRY.exec(entry) ?? [];
      // A URL's host is in lower case, and has no default port.
      const host = written?.toLowerCase().replace(/:(?:443|80)$/, '');
      if (host && token && !tokens.has(host)) {
        tokens.set(host, token);
        continue;
      }
      const fault = host
        ? `names ${host} again. Give each host one token`
        : 'must be host=token, as in github.com=ghp_… or git.example.com:3000=…, with no https://';
      context.addIssue({ code: 'custom', message: `entry ${index + 1} ${fault}` });
    }
    return tokens;
  });

/** For both the API and runners. */
export const landingSettings = {
  DEBRIEF_FORGE_TOKENS: forgeTokensSetting,
  DEBRIEF_POLL_SECONDS: numberSetting(1, 24 * 3600).default(60),
};

export function forgeTokensIn(env: Env): ForgeTokens {
  return forgeTokensSetting.safeParse(env.DEBRIEF_FORGE_TOKENS).data ?? new Map();
}

import { numberSetting, serviceSettings } from '@debrief/shared/boot';
import { z } from 'zod';
import { tokensSetting } from './auth/tokens.ts';

function httpUrlSetting(example: string): z.ZodURL {
  return z.url({ protocol: /^https?$/, error: `must be a URL such as ${example}` });
}

export const apiSettings = serviceSettings.extend({
  DEBRIEF_HOST: z.string().default('127.0.0.1'),
  DEBRIEF_PORT: numberSetting(0, 65_535).int('must be a whole number').default(7420),
  DEBRIEF_URL: httpUrlSetting('https://debrief.example.com')
    .transform((text) => new URL(text))
    .transform(({ origin, pathname }) => origin + pathname.replace(/\/+$/, ''))
    .optional(),
  DEBRIEF_TOKEN: tokensSetting,
});
export type ApiSettings = z.output<typeof apiSettings>;

import {
  landingSettings,
  listSetting,
  numberSetting,
  serviceSettings,
} from '@debrief/shared/settings';
import { statusSchema } from '@debrief/shared/task';
import { z } from 'zod';
import { tokensSetting } from './auth/tokens.ts';
import { channelSetting } from './delivery/messages.ts';
import { isSigningSecret } from './delivery/post.ts';

const SECRET_FORM = 'base64, as `echo whsec_$(openssl rand -base64 32)` makes it';

function httpUrlSetting(example: string): z.ZodURL {
  return z.url({ protocol: /^https?$/, error: `must be a URL such as ${example}` });
}

const notifiedStatus = statusSchema.exclude(['working'], {
  error: 'must be a comma list of waiting_on_you, blocked, done and cancelled',
});

const fields = serviceSettings.extend({
  DEBRIEF_HOST: z.string().default('127.0.0.1'),
  DEBRIEF_PORT: numberSetting(0, 65_535).int('must be a whole number').default(7420),
  DEBRIEF_URL: httpUrlSetting('https://debrief.example.com')
    .transform((text) => new URL(text))
    .transform(({ origin, pathname }) => origin + pathname.replace(/\/+$/, ''))
    .optional(),
  DEBRIEF_TOKEN: tokensSetting,
  ...landingSettings,
  DEBRIEF_CHECKS_GRACE_SECONDS: numberSetting(0, 24 * 3600).optional(),
  DEBRIEF_CHECKS_SECONDS: numberSetting(1, 7 * 24 * 3600).default(3600),
  DEBRIEF_NOTIFY_URL: listSetting(channelSetting),
  DEBRIEF_NOTIFY_ON: listSetting(notifiedStatus).prefault('waiting_on_you,blocked'),
  DEBRIEF_RETAIN_DAYS: numberSetting(0, 36_500).optional(),
  DEBRIEF_WEBHOOK_URL: httpUrlSetting('https://example.com/hooks/debrief').optional(),
  DEBRIEF_WEBHOOK_SECRET: z.string().refine(isSigningSecret, `must be ${SECRET_FORM}`).optional(),
});

export const apiSettings = fields.refine(
  (settings) => !settings.DEBRIEF_WEBHOOK_URL || settings.DEBRIEF_WEBHOOK_SECRET,
  {
    path: ['DEBRIEF_WEBHOOK_SECRET'],
    message: `must be set along with DEBRIEF_WEBHOOK_URL, to ${SECRET_FORM}`,
  },
);
export type ApiSettings = z.output<typeof apiSettings>;

import { existsSync } from 'node:fs';
import { homedir, hostname } from 'node:os';
import { resolve } from 'node:path';
import {
  homeSetting,
  landingSettings,
  listSetting,
  numberSetting,
  serviceSettings,
} from '@debrief/shared/settings';
import { labelSchema } from '@debrief/shared/task';
import { z } from 'zod';

const DAY_SECONDS = 24 * 3600;

/** A shell expands only the first `~` of `~/.cargo,~/.rustup`. */
const readablePath = z
  .string()
  .transform((path) => resolve(path.replace(/^~(?=\/|$)/, homedir())))
  .refine((path) => path !== '/', 'must not be /, which would show all. Name the folders')
  .refine(existsSync, {
    error: ({ input }) => `there is no ${String(input)}. Correct or remove it`,
  });

export const runnerSettings = serviceSettings.extend({
  ...landingSettings,
  DEBRIEF_HOME: homeSetting,
  DEBRIEF_RUNNER_NAME: z
    .string()
    .max(200)
    .default(() => `${hostname()}-${process.pid}`),
  DEBRIEF_ACCOUNT: z.string().max(200).default('default'),
  DEBRIEF_LABELS: listSetting(labelSchema),
  DEBRIEF_SANDBOX: z.literal('always', 'must be `always`, or unset').optional(),
  DEBRIEF_SANDBOX_READ: listSetting(readablePath),
  DEBRIEF_AGENTS_FILE: z.string().optional(),
  DEBRIEF_CONCURRENCY: numberSetting(1, 1000).int('must be a whole number').default(4),
  DEBRIEF_KEPT_WORKSPACES_MB: numberSetting(0, 10_000_000).default(2048),
  DEBRIEF_CHECKPOINT_SECONDS: numberSetting(0.1, DAY_SECONDS).default(60),
  DEBRIEF_DRAIN_SECONDS: numberSetting(0, DAY_SECONDS).default(0),
  DEBRIEF_STALL_SECONDS: numberSetting(1, 7 * DAY_SECONDS).default(900),
});
export type RunnerSettings = z.infer<typeof runnerSettings>;

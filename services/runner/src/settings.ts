import { hostname } from 'node:os';
import { homeSetting, listSetting, numberSetting, serviceSettings } from '@debrief/shared/settings';
import { labelSchema } from '@debrief/shared/task';
import { z } from 'zod';

const DAY_SECONDS = 24 * 3600;

export const runnerSettings = serviceSettings.extend({
  DEBRIEF_HOME: homeSetting,
  DEBRIEF_RUNNER_NAME: z
    .string()
    .max(200)
    .default(() => `${hostname()}-${process.pid}`),
  DEBRIEF_ACCOUNT: z.string().max(200).default('default'),
  DEBRIEF_LABELS: listSetting(labelSchema),
  DEBRIEF_AGENTS_FILE: z.string().optional(),
  DEBRIEF_CONCURRENCY: numberSetting(1, 1000).int('must be a whole number').default(4),
  DEBRIEF_CHECKPOINT_SECONDS: numberSetting(0.1, DAY_SECONDS).default(60),
  DEBRIEF_DRAIN_SECONDS: numberSetting(0, DAY_SECONDS).default(0),
  DEBRIEF_STALL_SECONDS: numberSetting(1, 7 * DAY_SECONDS).default(900),
});
export type RunnerSettings = z.infer<typeof runnerSettings>;

// Projects and tokens, as clients send and see them.
import { z } from 'zod';
import { isDebriefSecret } from '../settings/own-secrets.ts';
import { timeSchema } from '../task/schema.ts';
import { roleSchema } from './access.ts';
import { nameSchema } from './name.ts';
import { scheduledTaskSchema, taskDefaultsSchema } from './unset.ts';

const secretNameSchema = z
  .string()
  .regex(
    /^[A-Za-z_]\w{0,127}$/,
    "must be a variable's name, such as NPM_TOKEN, and never its value",
  )
  .refine((name) => !isDebriefSecret(name), "is one of Debrief's own secrets, which no task gets");

const scheduleSchema = z
  .strictObject({
    name: nameSchema.describe('Its tasks are `created_by` `schedule:NAME`.'),
    cron: z
      .string()
      .max(256)
      .describe('Minute, hour, day, month and weekday. Seconds may come first.'),
    timezone: z.string().max(64).optional().describe('Such as Europe/Berlin. Defaults to UTC.'),
    task: scheduledTaskSchema,
  })
  .meta({ id: 'Schedule' });
export type Schedule = z.infer<typeof scheduleSchema>;

const settings = {
  defaults: taskDefaultsSchema
    .optional()
    .describe("Copied when a task is created, under the task's own fields."),
  secrets: z
    .array(secretNameSchema)
    .max(100)
    .optional()
    .describe("Names of runners' variables that only this project's tasks get."),
  trust_repo_config: z
    .boolean()
    .optional()
    .describe("Loads the repository's hooks and MCP servers."),
  max_running: z.int().min(1).max(10_000).optional().describe('Its runs at once.'),
  daily_budget_usd: z
    .number()
    .min(0)
    .optional()
    .describe('No run starts once those of the last 24 hours have cost this much.'),
  schedules: z.array(scheduleSchema).max(50).optional(),
};

export const putProjectSchema = z
  .strictObject({
    name: nameSchema.optional().describe('If it is given, it must be the name in the path.'),
    ...settings,
  })
  .meta({ id: 'PutProject' });
export type PutProject = z.infer<typeof putProjectSchema>;

export const projectSchema = z
  .strictObject({ name: nameSchema, ...settings })
  .meta({ id: 'Project' });
export type Project = z.infer<typeof projectSchema>;

const tokenFields = {
  name: nameSchema.describe('Shown as `created_by` and `by`.'),
  role: roleSchema,
  projects: z
    .array(nameSchema)
    .max(200)
    .optional()
    .describe('Those whose tasks a viewer or a member sees. An admin sees every task.'),
};

export const createTokenSchema = z.strictObject(tokenFields).meta({ id: 'CreateToken' });
export type CreateToken = z.infer<typeof createTokenSchema>;

export const tokenSchema = z
  .object({ ...tokenFields, created_at: timeSchema, created_by: z.string() })
  .meta({ id: 'Token' });
export type Token = z.infer<typeof tokenSchema>;

export const newTokenSchema = tokenSchema
  .extend({ secret: z.string().describe('Shown this once. Only its hash is stored.') })
  .meta({ id: 'NewToken' });
export type NewToken = z.infer<typeof newTokenSchema>;

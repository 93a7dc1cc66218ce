// Projects and tokens, as clients send and see them.
import { z } from 'zod';
import { isDebriefSecret } from '../settings/own-secrets.ts';
import { timeSchema } from '../task/schema.ts';
import { roleSchema } from './access.ts';
import { nameSchema } from './name.ts';
import { taskDefaultsSchema } from './unset.ts';

const secretNameSchema = z
  .string()
  .regex(
    /^[A-Za-z_]\w{0,127}$/,
    "must be a variable's name, such as NPM_TOKEN, and never its value",
  )
  .refine((name) => !isDebriefSecret(name), "is one of Debrief's own secrets, which no task gets");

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

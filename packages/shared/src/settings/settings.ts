import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { z } from 'zod';
import { UserError } from '../util/errors.ts';

export type Env = Record<string, string | undefined>;

export function numberSetting(min: number, max: number): z.ZodCoercedNumber {
  const error = `must be a number from ${min} to ${max}`;
  return z.coerce.number({ error }).min(min, { error }).max(max, { error });
}

/** A comma list. Spaces around an item, and empty items, are dropped. */
export function listSetting<Item>(
  item: z.ZodType<Item, string>,
): z.ZodType<Item[], string | undefined> {
  return z
    .string()
    .default('')
    .transform((text) => text.split(',').flatMap((part) => part.trim() || []))
    .pipe(z.array(item));
}

function urlSetting(scheme: RegExp, example: string): z.ZodString {
  const error = `must be set to a URL such as ${example}`;
  return z.string({ error }).regex(scheme, { error });
}

export const homeSetting = z
  .string()
  .default(() => join(homedir(), '.debrief'))
  .transform((path) => resolve(path));

/** The settings that every service reads. */
export const serviceSettings = z.object({
  MONGODB_URL: urlSetting(/^mongodb(\+srv)?:\/\/./, 'mongodb://127.0.0.1:27017/debrief'),
  REDIS_URL: urlSetting(/^rediss?:\/\/./, 'redis://127.0.0.1:6379'),
  DEBRIEF_LEASE_SECONDS: numberSetting(3, 3600).default(30),
  DEBRIEF_LOG_LEVEL: z.enum(['debug', 'info', 'warn', 'error', 'silent']).default('info'),
});
export type ServiceSettings = z.infer<typeof serviceSettings>;

/** An empty variable counts as unset. Errors never repeat a value, which may be a secret. */
export function parseSettings<Schema extends z.ZodType>(
  schema: Schema,
  env: Env,
): z.output<Schema> {
  const given = Object.fromEntries(Object.entries(env).filter(([, value]) => value !== ''));
  const parsed = schema.safeParse(given);
  if (parsed.success) return parsed.data;
  const faults = parsed.error.issues.map((issue) => `${String(issue.path[0])}: ${issue.message}`);
  throw new UserError(faults.join('\n'));
}

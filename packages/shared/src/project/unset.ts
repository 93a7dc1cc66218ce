// A task's fields before its project has filled them in. These schemas are derived from
// `createTaskSchema`, so a field that is added there can be a project's default with no work here.
import { z } from 'zod';
import { type CreateTask, createTaskSchema } from '../task/requests.ts';

export type TaskDefaults = Omit<CreateTask, 'instructions' | 'project'>;

/** In a project, even `repo.url` may be left out. */
export type TaskRequest = Omit<CreateTask, 'repo'> & {
  repo?: Partial<CreateTask['repo']>;
  without?: (keyof TaskDefaults)[];
};

const { instructions, project, ...fillable } = createTaskSchema.shape;
const unsetFields = allUnset(fillable);

export const DEFAULT_FIELDS = Object.keys(fillable);

/** A list, and not `review: null`: clients send null for "unset", which must never drop a sandbox. */
const without = z
  .array(z.enum(DEFAULT_FIELDS))
  .max(DEFAULT_FIELDS.length)
  .optional()
  .describe("Fields of its project's defaults that it does not take, such as `review`.");

/** What a client sends. Rules that span fields wait for `createTaskSchema`, after the defaults are in. */
export const taskRequestSchema = z
  .strictObject({ instructions, project, without, ...unsetFields })
  .meta({ id: 'CreateTask' }) as z.ZodObject as z.ZodObject & z.ZodType<TaskRequest>;

/** A schedule's task has no `not_before`, since the schedule says when it starts. */
export const scheduledTaskSchema = taskRequestSchema
  .omit({ not_before: true })
  .meta({ id: 'ScheduledTask' }) as z.ZodType as z.ZodType<Omit<TaskRequest, 'not_before'>>;

export const taskDefaultsSchema = z
  .strictObject({ ...unsetFields, repo: fillable.repo })
  .meta({ id: 'TaskDefaults' }) as z.ZodType as z.ZodType<TaskDefaults>;

function allUnset(shape: z.core.$ZodShape): z.core.$ZodShape {
  return Object.fromEntries(Object.entries(shape).map(([name, field]) => [name, unset(field)]));
}

/** Left out, the field stays out. With zod's own default, `priority: normal` would beat a project's `high`. */
function unset(field: z.core.$ZodType): z.ZodType {
  const hasDefault = field instanceof z.ZodDefault;
  const inner = hasDefault || field instanceof z.ZodOptional ? field.unwrap() : field;
  const optional = z.optional(
    inner instanceof z.ZodObject ? z.strictObject(allUnset(inner.shape)) : inner,
  );
  const description = [
    z.globalRegistry.get(field)?.description ?? z.globalRegistry.get(inner)?.description,
    hasDefault && `Defaults to ${JSON.stringify(field.def.defaultValue)}.`,
  ].filter(Boolean);
  return description.length > 0 ? optional.describe(description.join(' ')) : optional;
}

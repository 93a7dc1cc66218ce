// The query of `GET /api/tasks`. A task must pass every filter that is given, and passes one by
// having any of its values: `status=blocked&status=done&tag=ci`.
import { z } from 'zod';
import { agentTypeSchema } from '../fleet/agents.ts';
import { nameSchema } from '../project/name.ts';
import { landingStateSchema } from './landing.ts';
import { reasonSchema } from './reasons.ts';
import { stateSchema, statusSchema } from './schema.ts';
import { plain, upTo } from './text.ts';

const MAX_VALUES = 50;
export const METADATA_PREFIX = 'metadata.';

type Several<Value> = z.ZodOptional<z.ZodType<Value[], Value | Value[]>>;

/** A parameter that may be repeated. */
function anyOf<Value>(value: z.ZodType<Value>, split = (given: string) => [given]): Several<Value> {
  const toList = (given: Value | Value[]): string[] => [given].flat().map(String).flatMap(split);
  return z.preprocess(toList, z.array(value).max(MAX_VALUES)).optional();
}

/** Codes hold no comma, so `status=blocked,done` can only mean two. A tag may hold one. */
function anyCode<Value>(value: z.ZodType<Value>): Several<Value> {
  return anyOf(value, (given) => given.split(','));
}

const filters = {
  status: anyCode(statusSchema),
  state: anyCode(stateSchema),
  state_reason: anyCode(reasonSchema),
  landing: anyCode(landingStateSchema),
  agent: anyCode(agentTypeSchema).describe("The task's `agent.type`."),
  runner: anyOf(plain(256)).describe('The runner of its latest run.'),
  project: anyCode(nameSchema),
  tag: anyOf(plain(256)),
  created_by: anyOf(plain(256)),
};

/** The stored field that each filter compares. */
export const FILTER_FIELDS: Record<keyof typeof filters, string> = {
  status: 'status',
  state: 'state',
  state_reason: 'state_reason',
  landing: 'landing.state',
  agent: 'agent.type',
  runner: 'run.runner',
  project: 'project',
  tag: 'tags',
  created_by: 'created_by',
};

/** Reads as UTC with milliseconds, the form in which times are stored and compared. */
export const sinceSchema = z
  .union([z.iso.datetime({ offset: true }), z.iso.date()], {
    error: 'must be a time such as 2026-03-01T09:00:00Z, or a date. In a URL, write + as %2B',
  })
  .overwrite((time) => (Number.isNaN(Date.parse(time)) ? time : new Date(time).toISOString()));

const named = z.object({
  ...filters,
  since: anyOf(sinceSchema).describe('Changed at this time or later.'),
  q: plain(512)
    .optional()
    .describe('Words, or parts of words, that must all be in its texts. Or its id.'),
  id_prefix: z
    .string()
    .regex(/^[0-9a-f]{1,16}$/, 'must be 1 to 16 hexadecimal digits')
    .optional(),
  limit: z.coerce.number<number>().int().min(1).max(200).default(50),
  cursor: z.string().max(256).optional(),
});

type ByMetadata<Value> = Record<`${typeof METADATA_PREFIX}${string}`, Value | undefined>;
export type ListQuery = z.input<typeof named> & ByMetadata<string | string[]>;
export type ParsedListQuery = z.output<typeof named> & ByMetadata<string[]>;

/** The query of `GET /api/stats`. */
export const statsQuerySchema = z.strictObject(named.omit({ limit: true, cursor: true }).shape);
export type StatsQuery = z.input<typeof statsQuerySchema>;

/** Strict, but for `metadata.KEY`, whose keys are the caller's own. */
export const listQuerySchema = named.catchall(anyOf(upTo(8 * 1024))).check(({ value, issues }) => {
  const known = (key: string): boolean =>
    Object.hasOwn(named.shape, key) || (key.startsWith(METADATA_PREFIX) && !key.includes('\0'));
  const keys = Object.keys(value).filter((key) => !known(key));
  if (keys.length > 0) issues.push({ code: 'unrecognized_keys', keys, input: value });
}) as z.ZodObject & z.ZodType<ParsedListQuery>;

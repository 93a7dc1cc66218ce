// What clients send. Every object is strict: an unknown field is a mistake worth reporting.
import { z } from 'zod';
import { agentTypeSchema } from '../fleet/agents.ts';
import { nameSchema } from '../project/name.ts';
import { resultSchemaField } from '../result/schema.ts';
import { attachmentsField } from './attachments.ts';
import { byteLength, formatBytes, LIMITS } from './limits.ts';
import { proofFields } from './proof-requests.ts';
import { labelSchema } from './needs.ts';
import { sandboxSchema } from './sandbox.ts';
import { repoCorrectionSchema, repoRequestSchema } from './repo.ts';
import { prioritySchema, verdictSchema } from './schema.ts';
import { plain, text, upTo } from './text.ts';

const WEEK_SECONDS = 7 * 24 * 3600;
export const MAX_WAIT_SECONDS = 55;

/** A value that follows a flag on an agent's command line. */
const argument = plain(512).refine((value) => !value.startsWith('-'), 'must not start with a dash');

export const taskIdSchema = z
  .string()
  .regex(/^[0-9a-f]{16}$/, 'is not a task id, which is 16 hexadecimal digits');

const agentOverrideSchema = z.strictObject({
  type: agentTypeSchema.optional(),
  model: argument.optional(),
  max_turns: z.int().positive().optional(),
  max_budget_usd: z.number().positive().optional().describe('Spans all runs.'),
  allowed_tools: z.array(argument).max(200).optional(),
  system_prompt: plain(LIMITS.message).optional(),
  fallback: z
    .array(z.strictObject({ type: agentTypeSchema, model: argument.optional() }))
    .max(8)
    .optional(),
});
export type AgentOverride = z.infer<typeof agentOverrideSchema>;

const timeoutSchema = z.number().positive().max(WEEK_SECONDS).describe('For one run.');

/** The first would be dropped unseen, and MongoDB's driver reads the others as types of its own. */
const RESERVED_KEYS = ['__proto__', '_bsontype', '$ref'];

const metadataSchema = z.preprocess(
  (map: Record<string, string>, context) => {
    for (const key of RESERVED_KEYS.filter((reserved) => Object.hasOwn(map ?? {}, reserved))) {
      context.addIssue({ code: 'custom', path: [key], message: 'is a reserved key. Rename it' });
    }
    return map;
  },
  z
    .record(plain(256), upTo(8 * 1024))
    .refine((map) => Object.keys(map).length <= 100, 'is over the limit of 100 keys'),
);

/** A whole request, once its project's defaults are in. project/unset.ts derives what clients send. */
export const createTaskSchema = z.strictObject({
  instructions: text(LIMITS.instructions),
  project: nameSchema.optional().describe('Its defaults fill in what is left out here.'),
  name: text(1024).optional().describe('Defaults to the first line of the instructions.'),
  tags: z.array(plain(256)).max(50).optional(),
  metadata: metadataSchema.optional(),
  attachments: attachmentsField,
  agent: agentOverrideSchema.optional(),
  repo: repoRequestSchema.optional(),
  setup: plain(LIMITS.message).optional(),
  verify: plain(LIMITS.message).optional(),
  verify_retries: z.int().min(0).max(100).default(0),
  ...proofFields,
  auto_merge: z
    .boolean()
    .optional()
    .describe('Merges it once it is done with proof. It needs `verify`.'),
  result_schema: resultSchemaField.optional(),
  priority: prioritySchema.default('normal'),
  not_before: z.iso
    .datetime({
      offset: true,
      error:
        'must be a time with its zone, such as 2026-03-01T22:00:00Z or 2026-03-01T23:00:00+01:00',
    })
    .optional()
    .describe('It stays queued until then, with reason `scheduled`.'),
  timeout_seconds: timeoutSchema.default(3600),
  max_attempts: z.int().min(1).max(1000).default(3),
  depends_on: z.array(taskIdSchema).max(1000).optional(),
  start_from: taskIdSchema.optional(),
  needs: z.array(labelSchema).max(20).optional().describe('Labels that its runner must have.'),
  sandbox: sandboxSchema.optional(),
});
export type CreateTask = z.input<typeof createTaskSchema>;
export type ParsedCreateTask = z.output<typeof createTaskSchema>;

export const changesSchema = createTaskSchema
  .pick({ tags: true, metadata: true })
  .extend({ name: text(1024).optional(), priority: prioritySchema.optional() })
  .meta({ id: 'Changes', description: 'Each field that is given is replaced whole.' });
export type Changes = z.infer<typeof changesSchema>;

const message = text(LIMITS.message);
const onBehalfOf = plain(256).optional().describe('The person for whom an integration speaks.');

export const answerSchema = z
  .strictObject({
    answer: message.optional(),
    answers: z
      .array(z.union([message, z.array(message).min(1)]))
      .min(1)
      .refine((answers) => byteLength(answers.flat().join('')) <= LIMITS.message, {
        message: `are over the limit of ${formatBytes(LIMITS.message)}. Shorten them`,
        params: { limit: LIMITS.message },
      })
      .optional()
      .describe('One for each item of the question.'),
    question_id: z.string().optional().describe('Refuses the answer if another question is open.'),
    on_behalf_of: onBehalfOf,
  })
  .refine((body) => (body.answer === undefined) !== (body.answers === undefined), {
    message: 'give either answer or answers',
    path: ['answer'],
  })
  .meta({ id: 'Answer' });
export type Answer = z.infer<typeof answerSchema>;

const overrides = {
  agent: agentOverrideSchema.optional(),
  timeout_seconds: timeoutSchema.optional(),
  setup: plain(LIMITS.message).optional(),
  verify: plain(LIMITS.message).optional(),
  repo: repoCorrectionSchema
    .optional()
    .describe('New credentials, or a corrected address. `ref` and `branch` only before any work.'),
  sandbox: sandboxSchema
    .refine(Boolean, 'cannot be turned off, since what the agent wrote would then run outside it')
    .optional()
    .describe("Replaces the task's, as to allow a host that was refused. It cannot be `false`."),
};

export const retrySchema = z.strictObject(overrides).meta({ id: 'Retry' });
export type Overrides = z.infer<typeof retrySchema>;

export const messageSchema = z
  .strictObject({
    content: message,
    interrupt: z.boolean().optional(),
    attachments: attachmentsField,
    on_behalf_of: onBehalfOf,
    ...overrides,
  })
  .meta({ id: 'Message' });
export type Message = z.infer<typeof messageSchema>;

export const cancelSchema = z
  .strictObject({ reason: text(4096).optional() })
  .meta({ id: 'Cancel' });
export type Cancel = z.infer<typeof cancelSchema>;

export const pinRequestSchema = z
  .strictObject({ status: verdictSchema, reason: text(4096).optional() })
  .meta({ id: 'PinRequest' });
export type PinRequest = z.infer<typeof pinRequestSchema>;

export const getQuerySchema = z.strictObject({
  wait: z.coerce
    .number()
    .min(0)
    .optional()
    .describe(
      `Hold the reply this many seconds, ${MAX_WAIT_SECONDS} at most, while the task is working.`,
    ),
});

export const logQuerySchema = z.strictObject({
  run: z.coerce.number().int().positive().optional().describe('Defaults to the latest `work` run.'),
  stream: z.enum(['stdout', 'stderr']).default('stdout'),
  cursor: z
    .string()
    .regex(/^\d{1,9}$/, 'is not the Next-Cursor header of an earlier reply')
    .optional()
    .describe('The `Next-Cursor` header of an earlier reply for this run: only what came after.'),
});
export type LogQuery = Partial<z.output<typeof logQuerySchema>>;

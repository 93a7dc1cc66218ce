// What clients see. Optional fields that are empty are left out.
import { z } from 'zod';
import { forgeSchema } from './forge.ts';
import { landingSchema } from './landing.ts';
import { jsonSchemaSchema } from '../result/schema.ts';
import { flagSchema, proofSchema, reviewSchema, reviewSettingsSchema } from './proof.ts';
import { reasonSchema } from './reasons.ts';
import { sandboxSchema } from './sandbox.ts';

export const timeSchema = z.iso.datetime();

export const stateSchema = z
  .enum([
    'pending',
    'queued',
    'running',
    'summarizing',
    'awaiting_answer',
    'completed',
    'failed',
    'cancelled',
  ])
  .meta({ id: 'State', description: 'What the machine is doing with the task.' });
export type State = z.infer<typeof stateSchema>;

export const statusSchema = z
  .enum(['working', 'waiting_on_you', 'blocked', 'done', 'cancelled'])
  .meta({ id: 'Status', description: 'Whether the task needs a person.' });
export type Status = z.infer<typeof statusSchema>;

export const verdictSchema = statusSchema.extract(['waiting_on_you', 'blocked', 'done']);
export type Verdict = z.infer<typeof verdictSchema>;

export const prioritySchema = z.enum(['low', 'normal', 'high']);
export type Priority = z.infer<typeof prioritySchema>;

const agentChoiceSchema = z.object({ type: z.string(), model: z.string().optional() });
export type AgentChoice = z.infer<typeof agentChoiceSchema>;

const agentSchema = agentChoiceSchema
  .extend({
    max_turns: z.int().optional(),
    max_budget_usd: z.number().optional(),
    allowed_tools: z.array(z.string()).optional(),
    system_prompt: z.string().optional(),
    fallback: z.array(agentChoiceSchema).optional(),
  })
  .meta({ id: 'Agent' });
export type Agent = z.infer<typeof agentSchema>;

const repoSchema = z.object({
  url: z.string().describe('Without its credentials.'),
  ref: z.string().optional(),
  push: z.boolean().optional(),
  branch: z.string().optional(),
  target: z.string().optional(),
  dir: z.string().optional(),
  pull_request: z.boolean().optional(),
  forge: forgeSchema.optional(),
});
export type Repo = z.infer<typeof repoSchema>;

export const causeSchema = z
  .enum(['nudge', 'review', 'merge', 'forge'])
  .meta({ id: 'Cause', description: 'Why Debrief sent the work back.' });
export type Cause = z.infer<typeof causeSchema>;

const questionItemSchema = z.object({
  question: z.string(),
  options: z.array(z.object({ label: z.string(), description: z.string().optional() })),
  multi_select: z.boolean(),
});
export type QuestionItem = z.infer<typeof questionItemSchema>;

const interactionSchema = z
  .object({
    type: z.enum(['question', 'answer', 'follow_up']),
    content: z.string(),
    timestamp: timeSchema,
    tool_use_id: z.string().optional().describe("An answer repeats its question's."),
    by: z.string().optional(),
    on_behalf_of: z
      .string()
      .optional()
      .describe('The person for whom `by` spoke, in its own word.'),
    attachments: z.array(z.string()).optional().describe('Ids of the files sent with a follow-up.'),
    cause: causeSchema.optional().describe('Only on a follow-up that no user of Debrief wrote.'),
    items: z
      .array(questionItemSchema)
      .optional()
      .describe('The parts of a question that has several.'),
    answers: z
      .array(z.object({ question: z.string(), answer: z.string() }))
      .optional()
      .describe('An answer, item by item.'),
  })
  .meta({ id: 'Interaction' });
export type Interaction = z.infer<typeof interactionSchema>;

const questionSchema = z
  .object({
    id: z.string(),
    content: z.string(),
    source: z.enum(['tool', 'prose']),
    items: z.array(questionItemSchema),
  })
  .meta({ id: 'Question' });
export type Question = z.infer<typeof questionSchema>;

export const verifySchema = z
  .object({ command: z.string(), exit_code: z.int(), output: z.string().describe('Its end.') })
  .meta({ id: 'Verify' });
export type Verify = z.infer<typeof verifySchema>;

export const tokensSchema = z
  .object({ input: z.number(), output: z.number(), cached: z.number().optional() })
  .meta({ id: 'Tokens' });
export type Tokens = z.infer<typeof tokensSchema>;

export interface Usage {
  cost_usd?: number;
  tokens?: Tokens;
}

const unsavedSchema = z.object({
  path: z.string().describe('`.` stands for the whole workspace.'),
  detail: z.string(),
});
export type Unsaved = z.infer<typeof unsavedSchema>;

const evidenceSchema = z
  .object({
    open_todos: z.array(z.string()).optional(),
    denied_tools: z.array(z.string()).optional(),
    verify: verifySchema.optional(),
    push_error: z.string().optional(),
    held_workflows: z
      .array(z.string())
      .optional()
      .describe('Workflow and git address files that a sandbox changed. An admin must retry.'),
    result_error: z.string().optional().describe('Why the result does not meet `result_schema`.'),
    protected: z.array(z.string()).optional().describe('Changed paths that `protect` matches.'),
    flags: z.array(flagSchema).optional(),
    review: reviewSchema.optional(),
    refused_hosts: z
      .array(z.string())
      .optional()
      .describe('Hosts that the sandbox did not let it reach, as `allow_hosts` would name them.'),
    unsaved: z
      .array(unsavedSchema)
      .optional()
      .describe('Work that was not saved, or cannot go with the branch. The task is not done.'),
    notes: z.array(z.string()).optional().describe('What a person should know of the workspace.'),
  })
  .meta({ id: 'Evidence' });
export type Evidence = z.infer<typeof evidenceSchema>;

export const stageSchema = z.enum(['discovery', 'planning', 'implementation', 'review']);
export type Stage = z.infer<typeof stageSchema>;

export const briefSourceSchema = z.enum(['facts', 'agent', 'model', 'rules']);

const briefSchema = z
  .object({
    goal: z.string(),
    current_state: z.string(),
    finished: z.boolean().describe('The verdict: nothing is left to do, and nobody is waited on.'),
    proof: proofSchema.optional().describe('Present when `finished` is true.'),
    next_step: z.string().optional(),
    blocked_on: z.string().optional(),
    stage: stageSchema,
    source: briefSourceSchema.describe('`rules` is a guess.'),
    reason: z.string(),
    evidence: evidenceSchema,
    model_error: z.string().optional().describe("Why the model's verdict is missing."),
    model_tokens: tokensSchema.optional(),
  })
  .meta({ id: 'Brief' });
export type Brief = z.infer<typeof briefSchema>;

const pinSchema = z.object({
  status: verdictSchema,
  reason: z.string().optional(),
  by: z.string().optional(),
});
export type Pin = z.infer<typeof pinSchema>;

const gitSchema = z.object({
  branch: z.string(),
  target: z.string().optional().describe('The branch that the work is meant for.'),
  base_sha: z.string(),
  head_sha: z.string(),
  pushed: z.boolean(),
  files_changed: z.int(),
  additions: z.int().optional(),
  deletions: z.int().optional(),
});
export type Git = z.infer<typeof gitSchema>;

export const outcomeSchema = z.enum(['completed', 'question', 'failed', 'incomplete']);
export type Outcome = z.infer<typeof outcomeSchema>;

export const phaseSchema = z.enum(['restore', 'setup', 'agent', 'verify', 'save']);

export const runKindSchema = z.enum(['work', 'review', 'merge']).meta({ id: 'RunKind' });
export type RunKind = z.infer<typeof runKindSchema>;

export const taskRowSchema = z
  .object({
    id: z.string(),
    rev: z.int().describe('Rises with every change, other than to `phase` and `last_output_at`.'),
    url: z.string(),
    name: z.string(),
    state: stateSchema,
    state_reason: reasonSchema.optional(),
    error: z.string().optional(),
    held_until: timeSchema.optional(),
    runner: z.string().optional().describe('While a run is in progress, as are the next three.'),
    run_kind: runKindSchema.optional(),
    phase: phaseSchema.optional(),
    last_output_at: timeSchema.optional(),
    status: statusSchema,
    summary: z.string().optional(),
    question: questionSchema.optional(),
    brief: briefSchema.optional(),
    pin: pinSchema.optional(),
    git: gitSchema.optional(),
    landing: landingSchema.optional(),
    cost_usd: z.number().optional(),
    tags: z.array(z.string()).optional(),
    metadata: z.record(z.string(), z.string()).optional(),
    attachments: z.array(z.string()).optional().describe('Ids of the files sent with the task.'),
    agent: agentSchema,
    repo: repoSchema.optional(),
    setup: z.string().optional(),
    verify: z.string().optional(),
    verify_retries: z.int(),
    auto_merge: z.boolean().optional(),
    nudges: z.int().optional(),
    protect: z.array(z.string()).optional(),
    review: reviewSettingsSchema.optional(),
    priority: prioritySchema,
    not_before: timeSchema.optional(),
    timeout_seconds: z.number(),
    max_attempts: z.int(),
    depends_on: z.array(z.string()).optional(),
    start_from: z.string().optional(),
    needs: z.array(z.string()).optional().describe('Labels that its runner must have.'),
    sandbox: sandboxSchema.optional(),
    project: z.string().optional(),
    secrets: z
      .array(z.string())
      .optional()
      .describe("Names of the runner's variables that it gets. Copied from its project."),
    trust_repo_config: z
      .boolean()
      .optional()
      .describe("The repository's hooks and MCP servers are loaded. Copied from its project."),
    touched_by_member: z
      .boolean()
      .optional()
      .describe('A member created or steered it, so it is never merged automatically.'),
    expired_at: timeSchema.optional().describe('When retention removed its output and its work.'),
    created_at: timeSchema,
    created_by: z.string(),
    updated_at: timeSchema,
  })
  .meta({ id: 'TaskRow' });
export type TaskRow = z.infer<typeof taskRowSchema>;

export const taskSchema = taskRowSchema
  .extend({
    instructions: z.string(),
    interactions: z.array(interactionSchema).optional(),
    result_schema: jsonSchemaSchema.optional(),
  })
  .meta({ id: 'Task' });
export type Task = z.infer<typeof taskSchema>;

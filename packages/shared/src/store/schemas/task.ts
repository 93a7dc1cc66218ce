// To add a field: add it to task/schema.ts if clients see it, or else to task/record.ts, and add a
// line here. The compiler and schemas.test.ts name whichever is missing.
import { historyEntrySchema } from '../../task/history.ts';
import { reviewSchema } from '../../task/proof.ts';
import { reasonSchema } from '../../task/reasons.ts';
import type {
  Checkpoint,
  Loss,
  OutboxEntry,
  Repeat,
  RunRecord,
  SavedConversation,
  SavedResult,
  SavedWorkspace,
  TaskRecord,
} from '../../task/record.ts';
import { runSchema } from '../../task/run.ts';
import {
  type AgentChoice,
  causeSchema,
  type Interaction,
  prioritySchema,
  runKindSchema,
  stateSchema,
  statusSchema,
  taskSchema,
  type Usage,
} from '../../task/schema.ts';
import {
  date,
  embedded,
  type Fields,
  file,
  flag,
  listOf,
  number,
  oneOf,
  required,
  shaped,
  text,
} from './fields.ts';
import { LANDING_FIELDS } from './landing.ts';
import { RUN_FIELDS } from './run.ts';

const { shape } = taskSchema;
const interactionShape = shape.interactions.unwrap().element.shape;

export const INTERACTION_FIELDS: Fields<Interaction> = {
  type: required(oneOf(interactionShape.type.options)),
  content: required(text),
  timestamp: required(text),
  tool_use_id: text,
  by: text,
  on_behalf_of: text,
  attachments: listOf(text),
  cause: oneOf(causeSchema.options),
  items: shaped(interactionShape.items),
  answers: shaped(interactionShape.answers),
};

const checkpoint = embedded<Checkpoint>({
  workspace: embedded<SavedWorkspace>({
    base_sha: text,
    head_sha: text,
    tree_sha: required(text),
    snapshot_sha: text,
    state_sha: text,
    theirs_sha: text,
    inherited_sha: text,
    own_tips: listOf(text),
    taken_in: listOf(text),
    inherited: flag,
    target: text,
    files_changed: required(number),
    additions: number,
    deletions: number,
    bundle: file,
    patch: file,
  }),
  lost: listOf(embedded<Loss>({ path: required(text), detail: required(text), seen: flag })),
  conversation: embedded<SavedConversation>({
    agent: required(text),
    session_id: required(text),
    file,
    totals: required(embedded<Usage>({ cost_usd: number, tokens: shaped(runSchema.shape.tokens) })),
  }),
});

const agentChoice = embedded<AgentChoice>({ type: required(text), model: text });

const outboxEntry = embedded<OutboxEntry>({
  rev: required(number),
  status: required(oneOf(statusSchema.options)),
  timestamp: required(text),
});

export const TASK_FIELDS: Fields<TaskRecord> = {
  // What was asked for
  name: required(text),
  instructions: required(text),
  tags: listOf(text),
  metadata: shaped(shape.metadata),
  attachments: listOf(text),
  agent: required(shaped(shape.agent)),
  repo: shaped(shape.repo),
  setup: text,
  verify: text,
  verify_retries: required(number),
  auto_merge: flag,
  nudges: number,
  protect: listOf(text),
  review: shaped(shape.review),
  priority: required(oneOf(prioritySchema.options)),
  timeout_seconds: required(number),
  max_attempts: required(number),
  depends_on: listOf(text),
  start_from: text,
  needs: listOf(text),
  sandbox: shaped(shape.sandbox),

  // Its project
  project: text,
  secrets: listOf(text),
  trust_repo_config: flag,
  touched_by_member: flag,

  // Where it stands
  rev: required(number),
  updated_at: required(text),
  state: required(oneOf(stateSchema.options)),
  state_reason: oneOf(reasonSchema.options),
  status: required(oneOf(statusSchema.options)),
  error: text,
  held_until: text,
  summary: text,
  question: shaped(shape.question),
  interactions: listOf(embedded<Interaction>(INTERACTION_FIELDS)),
  brief: shaped(shape.brief),
  pin: shaped(shape.pin),
  git: shaped(shape.git),
  landing: shaped(shape.landing),
  cost_usd: number,
  expired_at: text,

  // Identity
  id: required(text),
  created_at: required(text),
  created_by: required(text),
  schema_version: required(number),
  position: required(text),
  idempotency: embedded({ key: required(text), digest: required(text) }),
  fetch_url: text,

  // Queueing
  released: flag,
  blocked: flag,
  resumed: flag,
  assigned: required(agentChoice),
  delivery: required(number),
  scheduled_for: text,
  awaits_time: date,
  backoff_until: text,
  queued_at: text,

  // Running
  run: embedded<RunRecord>(RUN_FIELDS),
  lease_renewed_at: date,
  faults: required(number),
  next_run: embedded({
    kind: required(oneOf(runKindSchema.options)),
    author: required(agentChoice),
  }),
  work_run: number,
  open_todos: listOf(text),
  checkpoint,
  repeat: embedded<Repeat>({
    step: required(oneOf(['verify', 'push'])),
    evidence: required(shaped(shape.brief.unwrap().shape.evidence)),
  }),
  push_tips: listOf(text),
  approved_sha: text,
  needs_cleanup: number,

  // Proving
  verify_retries_used: required(number),
  sent_back: embedded(Object.fromEntries(causeSchema.options.map((cause) => [cause, number]))),
  failed_verify: shaped(runSchema.shape.verify),
  failed_checks: listOf(text),
  under_review: embedded({ brief: required(shaped(shape.brief)), silent: flag }),
  last_review: embedded({ tree_sha: text, head_sha: text, review: required(shaped(reviewSchema)) }),

  // Judging
  judging: embedded({
    request: required(number),
    forced: required(flag),
    due: text,
    failures: number,
  }),
  model_failures: number,
  runs_read: required(number),

  ...LANDING_FIELDS,

  // Outbox
  outbox: listOf(outboxEntry),
  outbox_due: date,
  outbox_failures: number,
  outbox_dropped: number,
  notice: embedded({ rev: required(number), at: required(date), told: listOf(text) }),

  result_schema: text,
  result: embedded<SavedResult>({ json: file, index: file, contents: file, interactions: number }),
  history: shaped(historyEntrySchema.array()),
  follow_up_keys: listOf(embedded({ key: required(text), digest: required(text) })),
  operations: listOf(text),
};

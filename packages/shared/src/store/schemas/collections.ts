// Every collection, with its fields and indexes. One entry here gives the store a typed collection.
import type { IndexDefinition, IndexOptions, mongo } from 'mongoose';
import type { Offer } from '../../task/needs.ts';
import { holdReasonSchema } from '../../task/reasons.ts';
import type { QueueLimit } from '../../task/standstill.ts';
import type { RunRecord, StoredFile, TaskRecord } from '../../task/record.ts';
import {
  type AgentInfo,
  agentInfoSchema,
  type Hold,
  type Pause,
  type Summarizer,
  type Runner,
} from '../../fleet/schema.ts';
import {
  PROJECT_FIELDS,
  type ProjectRecord,
  SESSION_FIELDS,
  type SessionRecord,
  TOKEN_FIELDS,
  type TokenRecord,
} from './access.ts';
import {
  bytes,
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
import { RUN_FIELDS } from './run.ts';
import { TASK_FIELDS } from './task.ts';

export type OutputStream = 'stdout' | 'stderr';

/** What a runner says of itself in each heartbeat. */
export interface RunnerPresence
  extends Omit<Runner, 'busy' | 'tasks' | 'draining' | 'seen_at'>,
    Offer {
  /** How long after a heartbeat the runner still counts as live. */
  ttl_ms: number;
  /** Confirms a drain, by its time. The runner sets it only once it is claiming no task. */
  drained_at?: string;
  /** It has had SIGTERM. */
  stopping?: boolean;
  /** Empty while it cannot reach its Redis. */
  redis_id?: string;
}

export interface QueueSurvey {
  redis_id: string;
  /** When that id was first seen. */
  redis_since: string;
  limits: QueueLimit[];
}

export interface ScheduleState {
  /** The cron line and time zone that `next` was worked out from. */
  line: string;
  next: Date;
  /** The idempotency key of a tick whose task may not exist yet. */
  owed?: string;
  last_task?: string;
  /** Replaced by every write. */
  step: string;
}

type Index = [IndexDefinition, IndexOptions?];

export interface Definition<Stored> {
  /** Besides `_id`, which is always a string. */
  fields: Fields<Stored>;
  indexes: Index[];
  /** Never set. It lets the collection's type be read from its definition. */
  stored?: Stored;
}

function collection<Stored>(fields: Fields<Stored>, indexes: Index[] = []): Definition<Stored> {
  return { fields, indexes };
}

const SPARSE = { sparse: true };
const IN_A_PROJECT = { partialFilterExpression: { project: { $exists: true } } };
const SEATED = {
  partialFilterExpression: { 'run.seat': { $exists: true }, lease_renewed_at: { $exists: true } },
};

export const COLLECTIONS = {
  tasks: collection<TaskRecord>(TASK_FIELDS, [
    [{ position: -1 }],
    [{ status: 1, position: -1 }],
    [{ state: 1, position: -1 }],
    [{ tags: 1, position: -1 }, { partialFilterExpression: { tags: { $exists: true } } }],
    [{ created_by: 1, position: -1 }],
    [{ project: 1, position: -1 }, IN_A_PROJECT],
    [{ project: 1, status: 1, position: -1 }, IN_A_PROJECT],
    [{ updated_at: 1 }],
    [{ 'metadata.$**': 1 }],
    [
      { name: 'text', instructions: 'text', summary: 'text', tags: 'text' },
      { name: 'search', default_language: 'none' },
    ],
    [{ 'idempotency.key': 1 }, { ...SPARSE, unique: true }],
    [{ depends_on: 1 }, SPARSE],
    [{ attachments: 1 }, SPARSE],
    [{ 'interactions.attachments': 1 }, SPARSE],
    [{ lease_renewed_at: 1 }, SPARSE],
    [{ 'judging.request': 1 }, SPARSE],
    [{ needs_cleanup: 1 }, SPARSE],
    [{ outbox_due: 1 }, SPARSE],
    [
      { status: 1, 'notice.at': 1 },
      { partialFilterExpression: { 'notice.at': { $exists: true } } },
    ],
    [{ awaits_time: 1 }, SPARSE],
    [
      { project: 1, 'run.seat': 1 },
      { ...SEATED, unique: true },
    ],
    [
      { 'landing.state': 1, position: -1 },
      { partialFilterExpression: { 'landing.state': { $exists: true } } },
    ],
    [{ 'pull.owed': 1 }, SPARSE],
    [{ merge_turn: 1 }, { ...SPARSE, unique: true }],
  ]),

  /** By task id. See search-index.ts. */
  search_terms: collection<{ terms: string[] }>({ terms: listOf(text) }, [[{ terms: 1 }]]),
  search_progress: collection<{ until: string }>({ until: required(text) }),

  // Runs, chunks and file parts need no index: their ids begin with the task's, and sort in order.
  runs: collection<RunRecord & { schema_version: number }>({
    ...RUN_FIELDS,
    schema_version: required(number),
  }),
  /** Agents' output. A document without `data` closes the output of a run whose runner was lost. */
  chunks: collection<{ stream?: OutputStream; data?: mongo.Binary; replay_from?: number }>({
    stream: oneOf(['stdout', 'stderr']),
    data: bytes,
    replay_from: number,
  }),
  file_parts: collection<{ data: mongo.Binary }>({ data: required(bytes) }),
  /** Files to attach. Their bytes are in `file_parts`. */
  uploads: collection<{
    name: string;
    by: string;
    digest: string;
    kept_until: Date;
    file?: StoredFile;
  }>(
    {
      name: required(text),
      by: required(text),
      digest: required(text),
      kept_until: required(date),
      file,
    },
    [[{ digest: 1 }], [{ kept_until: 1 }]],
  ),

  runners: collection<RunnerPresence & { seen_at: Date }>(
    {
      name: required(text),
      version: required(text),
      account: required(text),
      agents: listOf(text),
      labels: listOf(text),
      variables: listOf(text),
      sandbox: flag,
      problem: text,
      drained_at: text,
      stopping: flag,
      redis_id: text,
      slots: required(number),
      started_at: required(text),
      seen_at: required(date),
      ttl_ms: required(number),
    },
    [[{ seen_at: 1 }, { expireAfterSeconds: 24 * 3600 }]],
  ),
  summarizers: collection<Summarizer & { seen_at: Date; ttl_ms: number }>(
    {
      name: required(text),
      version: required(text),
      started_at: required(text),
      seen_at: required(date),
      ttl_ms: required(number),
    },
    [[{ seen_at: 1 }, { expireAfterSeconds: 24 * 3600 }]],
  ),
  /** The fleet's pause, and each runner's drain. */
  controls: collection<Pause>({ by: required(text), at: required(text), reason: text }),
  queue_survey: collection<QueueSurvey>({
    redis_id: required(text),
    redis_since: required(text),
    limits: listOf(embedded<QueueLimit>({ queue: required(text), limit: required(text) })),
  }),
  agent_types: collection<Pick<AgentInfo, 'options'>>({
    options: required(shaped(agentInfoSchema.shape.options)),
  }),
  /** `strikes` counts the holds in a row, each of which lasts longer than the one before. */
  holds: collection<Hold & { strikes: number }>({
    account: required(text),
    agent: required(text),
    model: text,
    reason: required(oneOf(holdReasonSchema.options)),
    error: required(text),
    until: required(text),
    strikes: required(number),
  }),

  projects: collection<ProjectRecord>(PROJECT_FIELDS),
  /** By `project/name`. */
  schedules: collection<ScheduleState>({
    line: required(text),
    next: required(date),
    owed: text,
    last_task: text,
    step: required(text),
  }),
  /** What each of the projects' recent runs cost, for their daily budgets. */
  spending: collection<{ project: string; cost_usd: number; at: Date }>(
    { project: required(text), cost_usd: required(number), at: required(date) },
    [[{ project: 1, at: 1, cost_usd: 1 }], [{ at: 1 }, { expireAfterSeconds: 2 * 24 * 3600 }]],
  ),
  tokens: collection<TokenRecord>(TOKEN_FIELDS, [[{ hash: 1 }, { unique: true }]]),
  sessions: collection<SessionRecord>(SESSION_FIELDS, [
    [{ expires_at: 1 }, { expireAfterSeconds: 0 }],
  ]),
  /** What tells this installation from another on the same host. */
  identity: collection<{ value: string }>({ value: required(text) }),

  /** Deleted tasks, whose runs, output and files are still to be removed. */
  deletions: collection<{ at: Date; due: Date; project?: string }>(
    { at: required(date), due: required(date), project: text },
    [[{ at: 1 }], [{ due: 1 }]],
  ),
  locks: collection<{ holder: string; renewed_at: Date; ttl_ms: number }>({
    holder: required(text),
    renewed_at: required(date),
    ttl_ms: required(number),
  }),
  counters: collection<{ value: number }>({ value: required(number) }),
  /** `migrated` is the number of the last migration that has finished. */
  meta: collection<{ schema_version: number; migrated?: number }>({
    schema_version: required(number),
    migrated: number,
  }),
};

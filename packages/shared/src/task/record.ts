// A task as it is stored: what clients see, and the bookkeeping that they do not.
import type { Format } from '../fleet/agents.ts';
import type { Ending } from './ending.ts';
import type { LandingRecord, MergeResult } from './landing.ts';
import type { HistoryEntry } from './history.ts';
import type { Review } from './proof.ts';
import type { Loss, SavedWorkspace, StoredFile } from './saved-work.ts';
import type { Run } from './run.ts';
import type {
  AgentChoice,
  Brief,
  Cause,
  Evidence,
  RunKind,
  Status,
  Task,
  Usage,
  Verify,
} from './schema.ts';

export type { Loss, SavedWorkspace, StoredFile };

/**
 * The store's format. A service refuses to start on a higher one, so raise it only when an older
 * release would misread what is stored. Most migrations leave it as it is.
 */
export const SCHEMA_VERSION = 1;

export interface SavedConversation {
  agent: string;
  session_id: string;
  /** Absent for the operator's own commands, which are told the whole history each time. */
  file?: StoredFile;
  /** What the agent last reported, from which the next run's own share is counted. */
  totals: Usage;
}

/** A failed step that runs again without the agent, and the evidence of the run in which it failed. */
export interface Repeat {
  step: 'verify' | 'push';
  evidence: Evidence;
}

/** All that another runner needs in order to continue the task. */
export interface Checkpoint {
  workspace?: SavedWorkspace;
  conversation?: SavedConversation;
  /** What this checkpoint or an earlier one lacks. It is `seen` once a person has had a verdict. */
  lost?: Loss[];
}

/** What the latest `work` run gives back through the API. */
export interface SavedResult {
  json?: StoredFile;
  /** The files that it added or changed: a `ResultIndex`, and their contents end to end. */
  index?: StoredFile;
  contents?: StoredFile;
  /** How many interactions the task had by then. */
  interactions?: number;
}

/** What a run is doing. Its runner writes this with each renewal of the lease. */
export type Progress = Pick<Task, 'phase' | 'last_output_at'>;

/** The public fields that are not stored under their own names. */
export type Derived = Pick<Task, 'url' | 'runner' | 'run_kind' | keyof Progress>;

export interface RunRecord extends Omit<Run, 'verify' | 'kind'>, Progress {
  /** Release 0.1 stored none, so read it with `kindOf`. */
  kind?: RunKind;
  id: string;
  runner_id: string;
  format: Format;
  lease_ms: number;
  /** In a project with limits: its place among the runs at once, and what it may spend. */
  seat?: number;
  share_usd?: number;
  /** A person has asked for it to be stopped. The task itself may have moved on again since. */
  stop?: 'cancelled' | 'interrupted';
  /** The number of chunks in its output, set when it ends. Any that arrive later are ignored. */
  chunks?: number;
  evidence?: Evidence;
}

export interface RunResult extends Usage {
  ending: Ending;
  chunks: number;
  exit_code?: number;
  evidence?: Evidence;
  checkpoint?: Checkpoint;
  result?: SavedResult;
  pushed?: boolean;
  merge?: MergeResult;
}

export interface OutboxEntry {
  rev: number;
  status: Status;
  timestamp: string;
}

/** Set when the task is created. Only `fetch_url` can be corrected later. */
interface Identity {
  schema_version: number;
  /** Creation time and id in one key, by which lists are sorted and paged. */
  position: string;
  /** The request's `Idempotency-Key`, and a hash of its body, to recognise it when it is repeated. */
  idempotency?: { key: string; digest: string };
  /** `repo.url` with its credentials. */
  fetch_url?: string;
}

/** Which queue the task waits in, and from when a runner may take it. */
interface Queueing {
  /** Its dependencies were done once, so it never goes back to `pending`. */
  released?: true;
  /** It cannot start until a person acts, for example by renewing a login. */
  blocked?: true;
  /** A person resumed it, so it goes ahead of the rest. */
  resumed?: true;
  /** The agent whose queue it is in: its own, or a fallback. */
  assigned: AgentChoice;
  /** Raised each time it is queued. Only the job that carries this number can claim it. */
  delivery: number;
  /** The public `not_before`. */
  scheduled_for?: string;
  /** That time, until it has come. Meanwhile the task has no job. */
  awaits_time?: Date;
  /** After a failed run, the time until which the next attempt is put off. */
  backoff_until?: string;
  /** When it last came back to `queued`, if it has ever been in another state. */
  queued_at?: string;
}

/** The latest run, and what one run hands to the next. */
interface Running {
  /** Until it has `ended_at`, it holds the lease. */
  run?: RunRecord;
  /** By the database's clock; present while the lease is held. */
  lease_renewed_at?: Date;
  /** Failed attempts in a row, counted against `max_attempts`. */
  faults: number;
  /** Set while the next or current run is not `work`. `author` is `assigned` again after it. */
  next_run?: { kind: Exclude<RunKind, 'work'>; author: AgentChoice };
  /** The number of the latest `work` run, once a run of another kind has replaced it in `run`. */
  work_run?: number;
  /** The agent's open to-do items, while its work spans several runs. */
  open_todos?: string[];
  checkpoint?: Checkpoint;
  repeat?: Repeat;
  /** Commits that its runs tried to push. A later push may overwrite these, and no others. */
  push_tips?: string[];
  /** The commit whose workflow files an admin has approved, by retrying a push that was held. */
  approved_sha?: string;
  /**
   * Set when it may have left files or output that nothing refers to, such as a replaced
   * checkpoint. It holds the `rev` of that change, so that a clean-up cannot clear a later request.
   */
  needs_cleanup?: number;
}

/** What has been held against the work, and how often it has gone back for that. */
interface Proving {
  /** How often failed checks have been handed back since a person last acted. */
  verify_retries_used: number;
  /** The same, for each other cause. */
  sent_back?: Partial<Record<Cause, number>>;
  /** The `verify` that the last run failed, which the next run is told to fix. */
  failed_verify?: Verify;
  /** What the next run is told of the other checks that failed, such as `protect`. */
  failed_checks?: string[];
  /** The verdict of done that awaits a reviewer. `silent`: one has already given no verdict. */
  under_review?: { brief: Brief; silent?: true };
  /** The latest verdict of a reviewer, and the work that it was about. */
  last_review?: { tree_sha?: string; head_sha?: string; review: Review };
}

/** What the summarizer has yet to do. */
interface Judging {
  /** Present while a verdict is wanted. Only the job that carries this request number gives it. */
  judging?: {
    request: number;
    forced: boolean;
    /** It repeats an attempt that failed, and waits until this time. */
    due?: string;
    /** How often the job itself has thrown. */
    failures?: number;
  };
  /** Set while the rules' verdict stands in for a model that failed. It releases no dependents. */
  model_failures?: number;
  /** The runs up to this number have had their summaries read. */
  runs_read: number;
}

/** Changes of status that the webhook's receiver has not yet accepted. */
interface Outbox {
  outbox?: OutboxEntry[];
  /** When to try the next delivery. */
  outbox_due?: Date;
  /** How often the oldest entry has failed to be delivered. */
  outbox_failures?: number;
  /** How many entries were dropped because the outbox was full. */
  outbox_dropped?: number;
  /** The latest change of status, and the channels of `DEBRIEF_NOTIFY_URL` that have been told of it. */
  notice?: { rev: number; at: Date; told?: string[] };
}

/**
 * The groups are stored flat, because services of release 0.1 read and write these names while a
 * fleet is being upgraded.
 *
 * Never store anything as `not_before`: those services write their retry backoff there, and unset
 * it whenever they queue a task. Store a start time that a user asks for as `scheduled_for`, and
 * give it its public name in `publicFields`.
 */
export interface TaskRecord
  extends Omit<Task, keyof Derived | 'not_before' | 'result_schema'>,
    Identity,
    Queueing,
    Running,
    Proving,
    Judging,
    LandingRecord,
    Outbox {
  /** As JSON, since MongoDB's driver gives keys such as `$ref` a meaning of its own. */
  result_schema?: string;
  result?: SavedResult;
  history?: HistoryEntry[];
  /** The `Idempotency-Key`s of the latest follow-ups, each with a hash of its body. */
  follow_up_keys?: { key: string; digest: string }[];
  /** The ids of the latest writes. A writer whose reply was lost looks here to see if it landed. */
  operations?: string[];
}

/** What a list reads of each task. */
export type RowRecord = Omit<
  TaskRecord,
  'instructions' | 'interactions' | 'result_schema' | 'history' | 'follow_up_keys' | 'operations'
>;

/** What the sweep reads of each task: enough to route it and to queue it, and no long text. */
export type TaskOutline = Omit<RowRecord, 'summary' | 'metadata'>;

export function holdsLease(task: Pick<TaskRecord, 'run'>): boolean {
  return task.run !== undefined && task.run.ended_at === undefined;
}

export function branchOf(task: Pick<TaskRecord, 'id' | 'repo'>): string {
  return task.repo?.branch ?? `debrief/${task.id}`;
}

export function filesOf({ workspace, conversation }: Checkpoint = {}): StoredFile[] {
  return [workspace?.bundle, workspace?.patch, conversation?.file].filter(
    (file) => file !== undefined,
  );
}

export function filesOfResult({ json, index, contents }: SavedResult = {}): StoredFile[] {
  return [json, index, contents].filter((file) => file !== undefined);
}

// A task as it is stored: what clients see, and the bookkeeping that they do not.
import type { Format } from './agents.ts';
import type { Ending } from './ending.ts';
import {
  type AgentChoice,
  type Evidence,
  type Run,
  runSchema,
  type Status,
  type Task,
  type TaskRow,
  taskRowSchema,
  taskSchema,
  type Usage,
  type Verify,
} from './schema.ts';

/** Raise this, with a migration, whenever an older release could misread what is stored. */
export const SCHEMA_VERSION = 1;

/** An immutable file in the store. */
export interface StoredFile {
  id: string;
  bytes: number;
  parts: number;
}

export interface SavedWorkspace {
  /** Absent in a plain folder, as is `head_sha`. */
  base_sha?: string;
  head_sha?: string;
  /** The tree of all unignored files, committed or not. */
  tree_sha: string;
  /** A commit of that tree on top of `head_sha`, when there is uncommitted work. */
  snapshot_sha?: string;
  files_changed: number;
  /** Both are absent when nothing has changed. */
  bundle?: StoredFile;
  patch?: StoredFile;
}

export interface SavedConversation {
  agent: string;
  session_id: string;
  /** Absent for the operator's own commands, which are told the whole history each time. */
  file?: StoredFile;
  /** What the agent last reported, from which the next run's own share is counted. */
  totals: Usage;
}

/** All that another runner needs in order to go on. */
export interface Checkpoint {
  workspace?: SavedWorkspace;
  conversation?: SavedConversation;
}

export interface RunRecord extends Omit<Run, 'verify'> {
  id: string;
  runner_id: string;
  format: Format;
  lease_ms: number;
  /** A person has asked for it to be stopped. The task itself may have moved on again since. */
  stop?: 'cancelled' | 'interrupted';
  /** How many chunks of output count. Set when the run ends. */
  chunks?: number;
  evidence?: Evidence;
}

export interface RunResult extends Usage {
  ending: Ending;
  chunks: number;
  exit_code?: number;
  evidence?: Evidence;
  checkpoint?: Checkpoint;
  pushed?: boolean;
}

export interface OutboxEntry {
  rev: number;
  status: Status;
  timestamp: string;
}

export interface TaskRecord extends Omit<Task, 'url'> {
  schema_version: number;
  /** Creation time and id in one key, by which lists are sorted and paged. */
  position: string;
  idempotency?: { key: string; digest: string };
  /** `repo.url` with its credentials. */
  fetch_url?: string;

  /** Its dependencies were done once, so it never goes back to `pending`. */
  released?: true;
  blocked?: true;
  /** A person resumed it, so it goes ahead of the rest. */
  resumed?: true;
  /** The agent whose queue it is in: its own, or a fallback. */
  assigned: AgentChoice;
  /** Raised each time it is queued. Only the job that carries this number can claim it. */
  delivery: number;
  not_before?: string;
  /** When it last came back to `queued`, if it has ever been in another state. */
  queued_at?: string;

  /** The latest run. Until it has `ended_at`, it holds the lease. */
  run?: RunRecord;
  /** By the database's clock; present while the lease is held. */
  lease_renewed_at?: Date;
  faults: number;
  verify_retries_used: number;
  failed_verify?: Verify;
  /** The agent's open to-do items, while its work spans several runs. */
  open_todos?: string[];
  checkpoint?: Checkpoint;
  /** The latest commits that it set out to push, and so may overwrite. */
  push_tips?: string[];

  /** A summary job is owed. Only the job that carries this request number counts. */
  judging?: { request: number; forced: boolean };
  /** The runs up to this number have had their summaries read. */
  runs_read: number;
  /** The `rev` at which it may have left unreferenced chunks or files behind. */
  untidy?: number;

  /** The latest writes, by which one whose reply was lost is recognised. */
  operations?: string[];
  outbox?: OutboxEntry[];
  outbox_due?: Date;
  /** How often its oldest entry has failed to be delivered. */
  outbox_failures?: number;
  outbox_dropped?: number;
}

export function holdsLease(task: Pick<TaskRecord, 'run'>): boolean {
  return task.run !== undefined && task.run.ended_at === undefined;
}

export function branchOf(task: Pick<TaskRecord, 'id'>): string {
  return `debrief/${task.id}`;
}

export function filesOf({ workspace, conversation }: Checkpoint = {}): StoredFile[] {
  return [workspace?.bundle, workspace?.patch, conversation?.file].filter(
    (file) => file !== undefined,
  );
}

/** `baseUrl` is the API's public address, with no slash at its end. */
export function publicTask(task: TaskRecord, baseUrl: string): Task {
  return pick<Task>({ ...task, url: `${baseUrl}/tasks/${task.id}` }, taskSchema.shape);
}

export function publicRow(task: Omit<TaskRecord, 'instructions'>, baseUrl: string): TaskRow {
  return pick<TaskRow>({ ...task, url: `${baseUrl}/tasks/${task.id}` }, taskRowSchema.shape);
}

export function publicRun(run: RunRecord): Run {
  return pick<Run>({ ...run, verify: run.evidence?.verify }, runSchema.shape);
}

/** An allow-list, so that a new piece of bookkeeping cannot leak. */
function pick<View>(record: View, shape: Record<keyof View, unknown>): View {
  const keys = Object.keys(shape) as (keyof View)[];
  const present = keys.filter((key) => record[key] !== undefined);
  return Object.fromEntries(present.map((key) => [key, record[key]])) as View;
}

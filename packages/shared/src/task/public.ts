// A stored task or run, as clients see it.
import { proofOf } from './proof.ts';
import {
  type Derived,
  holdsLease,
  type RowRecord,
  type RunRecord,
  type TaskRecord,
} from './record.ts';
import { kindOf } from './run-kind.ts';
import { type Run, runSchema } from './run.ts';
import { type Brief, type Task, type TaskRow, taskRowSchema, taskSchema } from './schema.ts';

/** `baseUrl` is the API's public address, with no slash at its end. */
export function publicTask(task: TaskRecord, baseUrl: string): Task {
  const result_schema = task.result_schema
    ? (JSON.parse(task.result_schema) as Task['result_schema'])
    : undefined;
  return pick<Task>({ ...task, ...publicFields(task, baseUrl), result_schema }, taskSchema.shape);
}

export function publicRow(task: RowRecord, baseUrl: string): TaskRow {
  return pick<TaskRow>({ ...task, ...publicFields(task, baseUrl) }, taskRowSchema.shape);
}

export function publicRun(run: RunRecord): Run {
  return pick<Run>({ ...run, kind: kindOf(run), verify: run.evidence?.verify }, runSchema.shape);
}

function publicFields(
  task: RowRecord,
  baseUrl: string,
): Derived & { not_before?: string; brief?: Brief } {
  const proof = task.brief && proofOf(task.brief);
  const run = holdsLease(task) ? task.run : undefined;
  return {
    url: `${baseUrl}/tasks/${task.id}`,
    brief: task.brief && { ...task.brief, ...(proof && { proof }) },
    runner: run?.runner,
    run_kind: run && kindOf(run),
    phase: run?.phase,
    last_output_at: run?.last_output_at,
    // A stored `not_before` is an old runner's retry backoff, which no client may see.
    not_before: task.scheduled_for,
  };
}

/** An allow-list, so that a new piece of bookkeeping cannot leak. */
function pick<View>(record: View, shape: Record<keyof View, unknown>): View {
  const keys = Object.keys(shape) as (keyof View)[];
  const present = keys.filter((key) => record[key] !== undefined);
  return Object.fromEntries(present.map((key) => [key, record[key]])) as View;
}

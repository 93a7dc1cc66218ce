// A task carries its latest run, so that one write both ends the run and moves the task. Earlier
// runs, and every run's summary, are in the `runs` collection. Only `advance` writes to it.
import type { Judgement } from '../task/lifecycle/events.ts';
import { holdsLease, type RunRecord, SCHEMA_VERSION, type TaskRecord } from '../task/record.ts';
import type { Store } from './connect.ts';
import { keyOf, under } from './models.ts';

type WithRun = Pick<TaskRecord, 'id' | 'run'>;

/**
 * Copies the task's latest run to `runs` if it has ended, and sets each summary on its run. It can
 * be repeated. A run up to `runs_read` has been copied already.
 */
export async function archiveRuns(
  store: Store,
  task: TaskRecord,
  summaries: Judgement['summaries'] = [],
): Promise<void> {
  const { id, run } = task;
  const toCopy = run && !holdsLease(task) && run.number > task.runs_read ? run : undefined;
  const changes = new Map<number, Partial<RunRecord> & { schema_version?: number }>();
  if (toCopy) changes.set(toCopy.number, { ...toCopy, schema_version: SCHEMA_VERSION });
  for (const { run_number, summary } of summaries) {
    changes.set(run_number, { ...changes.get(run_number), summary });
  }
  for (const [number, $set] of changes) {
    const upsert = number === toCopy?.number;
    await store.persist(() =>
      store.runs.updateOne({ _id: keyOf(id, number) }, { $set }, { upsert }),
    );
  }
}

/** Oldest first, with the one in progress. */
export async function listRuns(store: Store, task: WithRun): Promise<RunRecord[]> {
  const { run: latest } = task;
  if (!latest) return [];
  const range = { $gt: under(task.id).$gt, $lte: keyOf(task.id, latest.number) };
  const saved = await store.persist(() =>
    store.runs.find({ _id: range }).sort({ _id: 1 }).toArray(),
  );
  return saved.at(-1)?.number === latest.number ? saved : [...saved, latest];
}

/** The latest run is read from the task itself, and so comes without its summary. */
export async function getRun(
  store: Store,
  task: WithRun,
  number: number,
): Promise<RunRecord | undefined> {
  if (task.run?.number === number) return task.run;
  return (
    (await store.persist(() => store.runs.findOne({ _id: keyOf(task.id, number) }))) ?? undefined
  );
}

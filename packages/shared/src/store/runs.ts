// A task carries its latest run, so that one write ends the run and moves the task. It is copied
// here once it has ended: by the summarizer, or at the latest before the next claim replaces it.
import { type RunRecord, SCHEMA_VERSION, type TaskRecord } from '../task/record.ts';
import type { Store } from './connect.ts';
import { keyOf, under } from './models.ts';

type WithRun = Pick<TaskRecord, 'id' | 'run'>;

/** A run without a summary leaves a stored one as it is. */
export async function saveEndedRun(store: Store, task: string, run: RunRecord): Promise<void> {
  const $set = { ...run, schema_version: SCHEMA_VERSION };
  await store.persist(() =>
    store.runs.updateOne({ _id: keyOf(task, run.number) }, { $set }, { upsert: true }),
  );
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

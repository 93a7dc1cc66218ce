import { getRun, readOutput, saveEndedRun, type Store } from '@debrief/shared/store';
import { holdsLease, needsVerdict, type RunRecord, type TaskRecord } from '@debrief/shared/task';
import { createReader, type Reading } from '@debrief/transcript';

export interface RunsRead {
  /** The latest run that has ended. */
  run_number: number;
  /** That run's, if it was read. */
  reading?: Reading;
  /** From the latest run that wrote one. */
  summary?: string;
}

/** Reads each ended run that has not been read, and stores its summary with it. */
export async function readRuns(
  store: Store,
  task: TaskRecord,
  signal: AbortSignal,
): Promise<RunsRead> {
  const latest = (task.run?.number ?? 0) - (holdsLease(task) ? 1 : 0);
  // Re-summarize asks for a verdict on a run that has been read before.
  const first = Math.min(task.runs_read + 1, needsVerdict(task) ? latest : latest + 1);

  const read: RunsRead = { run_number: latest };
  for (let number = first; number <= latest; number++) {
    const run = await getRun(store, task, number);
    if (!run) continue;
    read.reading = await readRun(store, task.id, run, signal);
    const { summary } = read.reading;
    await saveEndedRun(store, task.id, { ...run, summary });
    read.summary = summary ?? read.summary;
  }
  return read;
}

async function readRun(
  store: Store,
  task: string,
  run: RunRecord,
  signal: AbortSignal,
): Promise<Reading> {
  const reader = createReader(run.format);
  for await (const bytes of readOutput(store, task, run, 'stdout')) {
    signal.throwIfAborted();
    reader.push(bytes);
  }
  return reader.finish();
}

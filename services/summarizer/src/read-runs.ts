import { getRun, listRuns, readOutput, type Store } from '@debrief/shared/store';
import {
  type Judgement,
  kindOf,
  lastEndedWorkRun,
  needsVerdict,
  type RunRecord,
  type TaskRecord,
} from '@debrief/shared/task';
import { createReader, type Reading } from '@debrief/transcript';

export interface RunsRead {
  /** The latest `work` run that has ended. */
  run_number: number;
  /** That run, and what it said, if it was read. */
  run?: RunRecord;
  reading?: Reading;
  summaries: Judgement['summaries'];
}

/** Reads the output of each ended `work` run that has not been read yet. */
export async function readRuns(
  store: Store,
  task: TaskRecord,
  signal: AbortSignal,
): Promise<RunsRead> {
  const latest = lastEndedWorkRun(task);
  // Re-summarize asks for a verdict on a run that has been read before.
  const first = Math.min(task.runs_read + 1, needsVerdict(task) ? latest : latest + 1);

  const read: RunsRead = { run_number: latest, summaries: [] };
  for (let number = first; number <= latest; number++) {
    const run = await getRun(store, task, number);
    if (!run || kindOf(run) !== 'work') continue;
    read.run = run;
    read.reading = await readRun(store, task.id, await findAgentsRun(store, task, run), signal);
    const { summary } = read.reading;
    if (summary && !ranNoAgent(run)) read.summaries.push({ run_number: number, summary });
  }
  return read;
}

/** A retry of the check or the push alone is judged by what the agent said in the run before. */
async function findAgentsRun(store: Store, task: TaskRecord, run: RunRecord): Promise<RunRecord> {
  if (!ranNoAgent(run)) return run;
  const earlier = (await listRuns(store, task)).filter(({ number }) => number < run.number);
  return earlier.findLast((one) => kindOf(one) === 'work' && one.exit_code !== undefined) ?? run;
}

function ranNoAgent({ outcome, exit_code }: RunRecord): boolean {
  return outcome === 'completed' && exit_code === undefined;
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

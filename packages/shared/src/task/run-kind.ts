import type { RunRecord, TaskRecord } from './record.ts';
import type { RunKind } from './schema.ts';

/** Release 0.1 stored no kind, and had only one. */
export function kindOf(run: Pick<RunRecord, 'kind'>): RunKind {
  return run.kind ?? 'work';
}

/** The number of the latest `work` run: the one that the summary and the verdict are about. */
export function latestWorkRun({ run, work_run }: Pick<TaskRecord, 'run' | 'work_run'>): number {
  return (run && kindOf(run) === 'work' ? run.number : work_run) ?? 0;
}

/** Every `work` run up to this number has ended, so its output can be read. */
export function lastEndedWorkRun(task: Pick<TaskRecord, 'run' | 'work_run'>): number {
  const latest = latestWorkRun(task);
  return task.run?.number === latest && !task.run.ended_at ? latest - 1 : latest;
}

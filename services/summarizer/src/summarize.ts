import { advance, type Backend } from '@debrief/shared/service';
import { getTask } from '@debrief/shared/store';
import {
  type Judgement,
  needsVerdict,
  type RunRecord,
  type TaskRecord,
  verdictOf,
} from '@debrief/shared/task';
import type { Reading } from '@debrief/transcript';
import type { Semaphore } from 'async-mutex';
import { type JudgeOptions, judge } from './judge.ts';
import { findQuestion } from './question.ts';
import { readRuns } from './read-runs.ts';

export interface Summarizer {
  backend: Backend;
  options: JudgeOptions;
  /** Bounds how many tasks' output is read at once. */
  slots: Semaphore;
  /** The service is stopping. */
  signal: AbortSignal;
}

/**
 * One summary job: reads the task's ended runs, and judges the last if the task is waiting for
 * that.
 */
export async function summarize(
  summarizer: Summarizer,
  { task: id, request }: { task: string; request: number },
): Promise<void> {
  const { backend, slots, signal } = summarizer;
  const read = await slots.runExclusive(async () => {
    signal.throwIfAborted();
    const task = await getTask(backend.store, id);
    // Another run has ended since, or someone pressed Re-summarize. That job reads these runs too.
    if (task?.judging?.request !== request) return undefined;
    return { task, ...(await readRuns(backend.store, task, signal)) };
  });
  if (!read) return;

  const { task, run_number, summaries, run, reading } = read;
  const verdict =
    run && reading && needsVerdict(task) && (await reachVerdict(summarizer, task, run, reading));
  const judgement = { request, run_number, summaries, ...verdict };
  await advance(backend, task, { type: 'judged', judgement });
}

async function reachVerdict(
  { backend, options, signal }: Summarizer,
  task: TaskRecord,
  run: RunRecord,
  reading: Reading,
): Promise<Pick<Judgement, 'brief' | 'question' | 'declared'>> {
  const brief = await judge(
    {
      instructions: task.instructions,
      interactions: task.interactions ?? [],
      reading,
      // Only a completed run needs a verdict: a question or a failure got its brief when it ended.
      ending: { outcome: 'completed' },
      evidence: run.evidence ?? {},
      previous: task.brief,
    },
    { model: options.model, always: options.always || task.judging?.forced, signal },
  );
  if (brief.model_error) {
    // If a shutdown aborted the model call, fail the job so that it runs again. The rules' guess
    // would otherwise be stored for good.
    signal.throwIfAborted();
    const fields = { task: task.id, run: run.id, cause: brief.model_error };
    backend.log.warn(fields, 'the model failed, so the rules decided');
  }
  const waiting = verdictOf(brief) === 'waiting_on_you';
  const question = waiting ? findQuestion(reading.last_message) : undefined;
  return { brief, question, declared: reading.declared !== undefined };
}

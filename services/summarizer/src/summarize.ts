import { advance, type Backend } from '@debrief/shared/service';
import { getTask } from '@debrief/shared/store';
import { type Judgement, needsVerdict, type TaskRecord, verdictOf } from '@debrief/shared/task';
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

/** One summary job: read what the task's ended runs wrote and, if one is owed, reach a verdict. */
export async function summarize(
  summarizer: Summarizer,
  { task: id, request }: { task: string; request: number },
): Promise<void> {
  const { backend, slots, signal } = summarizer;
  const read = await slots.runExclusive(async () => {
    signal.throwIfAborted();
    const task = await getTask(backend.store, id);
    // A later request covers whatever this one would have read.
    if (task?.judging?.request !== request) return undefined;
    return { task, ...(await readRuns(backend.store, task, signal)) };
  });
  if (!read) return;

  const { task, run_number, summary, reading } = read;
  const verdict = reading && needsVerdict(task) && (await reachVerdict(summarizer, task, reading));
  const judgement = { request, run_number, summary, ...verdict };
  await advance(backend, task, { type: 'judged', judgement });
}

async function reachVerdict(
  { backend, options, signal }: Summarizer,
  task: TaskRecord,
  reading: Reading,
): Promise<Pick<Judgement, 'brief' | 'question'>> {
  const brief = await judge(
    {
      instructions: task.instructions,
      interactions: task.interactions ?? [],
      reading,
      // The lifecycle itself writes the brief for every other ending.
      ending: { outcome: 'completed' },
      evidence: task.run?.evidence ?? {},
      previous: task.brief,
    },
    { model: options.model, always: options.always || task.judging?.forced, signal },
  );
  if (brief.model_error) {
    // A call that the shutdown cut short is made again, not replaced by a guess.
    signal.throwIfAborted();
    const fields = { task: task.id, run: task.run?.id, cause: brief.model_error };
    backend.log.warn(fields, 'the model failed, so the rules decided');
  }
  const waiting = verdictOf(brief) === 'waiting_on_you';
  return { brief, question: waiting ? findQuestion(reading.last_message) : undefined };
}

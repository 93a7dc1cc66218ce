import { advance, type Backend } from '@debrief/shared/service';
import { getTask } from '@debrief/shared/store';
import {
  type Evidence,
  type Judgement,
  needsVerdict,
  type RunRecord,
  type TaskRecord,
  verdictOf,
} from '@debrief/shared/task';
import { messageOf } from '@debrief/shared/util';
import type { Reading } from '@debrief/transcript';
import type { Semaphore } from 'async-mutex';
import { type JudgeOptions, judge } from './judge.ts';
import { findQuestion } from './question.ts';
import { readRuns } from './read-runs.ts';
import { expectsChange } from './rules/traits.ts';

export interface Summarizer {
  backend: Backend;
  options: JudgeOptions;
  /** Bounds how many tasks' output is read at once. */
  slots: Semaphore;
  /** The service is stopping. */
  signal: AbortSignal;
}

type SummaryJob = { task: string; request: number };

/** One summary job. If it throws, the task records that, and so bounds how often it is repeated. */
export async function summarize(summarizer: Summarizer, job: SummaryJob): Promise<void> {
  const { backend, signal } = summarizer;
  const { task, request } = job;
  try {
    await readAndJudge(summarizer, job);
  } catch (err) {
    // At shutdown the job may end quietly: the API's sweep sees it missing and adds it again.
    if (signal.aborted) return;
    backend.log.error({ task, err }, 'the summary job failed');
    await advance(backend, task, { type: 'judging_failed', request, error: messageOf(err) });
  }
}

/** Reads the task's ended runs, and judges the last if the task is waiting for that. */
async function readAndJudge(
  summarizer: Summarizer,
  { task: id, request }: SummaryJob,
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
  if (needsVerdict(task) && !run) throw new Error(`Run ${run_number} is missing from the store.`);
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
      evidence: evidenceOf(task, run),
      previous: task.brief,
    },
    { ...options, forced: task.judging?.forced, signal },
  );
  if (brief.model_error) {
    // If a shutdown aborted the model call, fail the job so that it runs again. The rules' guess
    // would otherwise be stored for good.
    signal.throwIfAborted();
    const fields = { task: task.id, run: run.number, cause: brief.model_error };
    backend.log.warn(fields, 'the verdict model failed');
  }
  const waiting = verdictOf(brief) === 'waiting_on_you';
  const question = waiting ? findQuestion(reading.last_message) : undefined;
  return { brief, question, declared: reading.declared !== undefined };
}

/** The runner flags any work that changes nothing. That is no fault in the answer to a question. */
function evidenceOf({ instructions, interactions = [] }: TaskRecord, run: RunRecord): Evidence {
  const { flags = [], ...evidence } = run.evidence ?? {};
  const kept = flags.filter(
    ({ code }) => code !== 'no_changes' || expectsChange({ instructions, interactions }),
  );
  return { ...evidence, ...(kept.length > 0 && { flags: kept }) };
}

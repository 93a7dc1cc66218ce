// Steps of the summary job.
import { toBrief } from '../brief.ts';
import { firstLine } from '../limits.ts';
import { retryDelayMs } from '../reasons.ts';
import { holdsLease, type TaskRecord } from '../record.ts';
import { lastEndedWorkRun, latestWorkRun } from '../run-kind.ts';
import { complete } from './completing.ts';
import { type EventOf, type Patch, refuse, STALE, type Step } from './events.ts';
import { setReason } from './queueing.ts';
import { applyVerdict } from './verdict.ts';

const MAX_JOB_FAILURES = 3;
const ERROR_BYTES = 500;

/**
 * Whether the summary job must also judge. A failed or asking task got its brief from the facts.
 */
export function needsVerdict(
  task: Pick<TaskRecord, 'state' | 'judging' | 'model_failures'>,
): boolean {
  if (task.state !== 'completed') return task.state === 'summarizing';
  return task.judging?.forced === true || task.model_failures !== undefined;
}

export function judged(task: TaskRecord, { judgement }: EventOf<'judged'>, now: Date): Step {
  const { request, run_number, summaries, brief } = judgement;
  if (task.judging?.request !== request) return STALE;
  const summary = summaries.at(-1)?.summary;
  const read: Patch = { judging: undefined, runs_read: run_number, ...(summary && { summary }) };
  // If a follow-up has restarted the task meanwhile, keep the run's summary but drop its verdict.
  if (!needsVerdict(task)) return read;
  if (!brief || latestWorkRun(task) !== run_number) return STALE;
  return { ...read, ...applyVerdict(task, brief, judgement, now) };
}

/** The job threw, for example on a log that it cannot read. The task must not work for ever. */
export function judgingFailed(task: TaskRecord, event: EventOf<'judging_failed'>, now: Date): Step {
  const { judging } = task;
  if (judging?.request !== event.request) return STALE;
  const failures = (judging.failures ?? 0) + 1;
  if (failures < MAX_JOB_FAILURES) {
    const due = new Date(now.getTime() + retryDelayMs(failures)).toISOString();
    return { judging: { ...judging, request: task.rev, due, failures } };
  }

  // Counted as read, or the same log would also break the summary of every later run.
  const givenUp: Patch = { judging: undefined, runs_read: lastEndedWorkRun(task) };
  if (task.state !== 'summarizing') return givenUp;
  const error = `The summarizer failed ${failures} times on this run: ${firstLine(event.error, ERROR_BYTES)}`;
  const finding = {
    current_state: 'The run has ended, but it has no verdict.',
    next_step: 'Read its log. Then Re-summarize, send a follow-up, or pin the task.',
    reason: error,
    finished: false,
    source: 'facts',
  } as const;
  const brief = toBrief(finding, task.name, task.run?.evidence ?? {});
  return { ...givenUp, ...complete(task, brief, now), ...setReason({ reason: 'verdict', error }) };
}

export function resummarized(task: TaskRecord): Step {
  if (!task.run || holdsLease(task)) {
    return refuse('wrong_state', 'The task has no ended run to summarize yet.');
  }
  return { judging: { request: task.rev, forced: true } };
}

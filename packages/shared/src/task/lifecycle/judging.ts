// Steps of the summary and the brief.
import { briefFromFacts } from '../brief.ts';
import { holdsLease, type TaskRecord } from '../record.ts';
import type { Brief } from '../schema.ts';
import { verdictOf } from '../status.ts';
import { type EventOf, type Patch, refuse, STALE, type Step } from './events.ts';
import { explain } from './queueing.ts';
import { openQuestion } from './running.ts';

/**
 * Whether the summary job must also judge. A failed or asking task got its brief from the facts.
 */
export function needsVerdict(task: Pick<TaskRecord, 'state' | 'judging'>): boolean {
  return (
    task.state === 'summarizing' || (task.state === 'completed' && task.judging?.forced === true)
  );
}

export function judged(task: TaskRecord, { judgement }: EventOf<'judged'>): Step {
  const { request, run_number, summaries, question } = judgement;
  if (task.judging?.request !== request) return STALE;
  const summary = summaries.at(-1)?.summary;
  const read: Patch = { judging: undefined, runs_read: run_number, ...(summary && { summary }) };
  // If a follow-up has restarted the task meanwhile, keep the run's summary but drop its verdict.
  if (!needsVerdict(task)) return read;
  if (!judgement.brief || task.run?.number !== run_number) return STALE;
  // Whoever judged, the facts of the run overrule a verdict of done.
  const facts = briefFromFacts(task.name, { outcome: 'completed' }, task.run.evidence ?? {});
  const brief = facts && judgement.brief.finished ? facts : judgement.brief;

  const asks = question && verdictOf(brief) === 'waiting_on_you';
  return {
    ...read,
    ...explainFailedCheck(brief),
    state: 'completed',
    brief,
    question: asks ? openQuestion(task, question, 'prose') : undefined,
  };
}

export function resummarized(task: TaskRecord): Step {
  if (!task.run || holdsLease(task)) {
    return refuse('wrong_state', 'The task has no ended run to summarize yet.');
  }
  return { judging: { request: task.rev, forced: true } };
}

function explainFailedCheck({ evidence, reason: error }: Brief): Patch {
  if (evidence.unsaved?.length) return explain({ reason: 'unsaved', error });
  if (evidence.verify?.exit_code) return explain({ reason: 'verify', error });
  return explain(evidence.push_error ? { reason: 'push', error } : {});
}

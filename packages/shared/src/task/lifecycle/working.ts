// What the end of a `work` run does to its task.
import { briefFromFacts } from '../brief.ts';
import type { Asked, Failure } from '../ending.ts';
import { obstaclesIn } from '../obstacles.ts';
import type { RunResult, TaskRecord } from '../record.ts';
import type { Evidence } from '../schema.ts';
import type { Move } from './events.ts';
import { afterFailure } from './failing.ts';
import { mayAsk, openQuestion, overLimit, questionEntry } from './interactions.ts';
import { sendBack } from './send-back.ts';

const NO_ROOM_TO_ASK: Failure = {
  outcome: 'incomplete',
  reason: 'interactions_limit',
  error:
    "The agent asked a question, which is in its log, but the task's interactions are over their limit. Pin this task as done, and go on in a new one with start_from.",
};

export function afterWork(task: TaskRecord, { ending, evidence = {} }: RunResult, now: Date): Move {
  if (ending.outcome === 'question') return awaitAnswer(task, ending.question, evidence, now);
  if (ending.outcome !== 'completed') return afterFailure(task, ending, evidence, now);

  const failed = obstaclesIn(evidence).filter(({ check }) => check);
  const told = failed.flatMap(({ check }) => check?.tell ?? []);
  const sent = failed[0] && sendBack(task, { cause: 'check', reason: failed[0].reason }, now);
  return {
    ...(sent ?? { state: 'summarizing' }),
    faults: 0,
    failed_verify: evidence.verify?.exit_code ? evidence.verify : undefined,
    failed_checks: told.length > 0 ? told : undefined,
  };
}

function awaitAnswer(task: TaskRecord, asked: Asked, evidence: Evidence, now: Date): Move {
  if (!mayAsk(task)) return afterFailure(task, NO_ROOM_TO_ASK, evidence, now);
  const question = openQuestion(task, asked, 'tool');
  const append = [questionEntry(task, question, now.toISOString())];
  return {
    state: 'awaiting_answer',
    question,
    brief: briefFromFacts(task.name, { outcome: 'question', question: asked }, evidence),
    faults: 0,
    failed_verify: undefined,
    failed_checks: undefined,
    // A question that would pass the limit joins the history only when it is answered. Otherwise
    // each cancel and retry would add it again.
    append: overLimit(task, append) ? [] : append,
  };
}

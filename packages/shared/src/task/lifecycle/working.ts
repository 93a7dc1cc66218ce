// What the end of a `work` run does to its task.
import { briefFromFacts } from '../brief.ts';
import type { Asked } from '../ending.ts';
import { obstaclesIn } from '../obstacles.ts';
import type { RunResult, TaskRecord } from '../record.ts';
import type { Evidence } from '../schema.ts';
import type { Move } from './events.ts';
import { afterFailure } from './failing.ts';
import { openQuestion } from './interactions.ts';
import { sendBack } from './send-back.ts';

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
  const question = openQuestion(task, asked, 'tool');
  const { content, id: tool_use_id } = question;
  const timestamp = now.toISOString();
  return {
    state: 'awaiting_answer',
    question,
    brief: briefFromFacts(task.name, { outcome: 'question', question: asked }, evidence),
    faults: 0,
    failed_verify: undefined,
    failed_checks: undefined,
    append: [{ type: 'question', content, timestamp, tool_use_id, by: task.run?.agent }],
  };
}

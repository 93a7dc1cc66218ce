import {
  type Asked,
  type Brief,
  type Interaction,
  type Outcome,
  type Reason,
  roundCost,
  type Tokens,
  type Verdict,
  verdictOf,
} from '@debrief/shared/task';
import { evidenceIn, type LogFile, UNKNOWN_TIME } from '@debrief/transcript';
import { type JudgeOptions, judge } from '@debrief/summarizer/judge';
import {
  cost,
  describeInteraction,
  describeQuestion,
  fields,
  paintStatus,
  paragraphs,
  section,
  statusLabel,
  verdict,
} from '../client/render.ts';
import { oneLine, paint } from '../terminal.ts';

interface Report {
  file: string;
  format: string;
  outcome: Outcome;
  reason?: Reason;
  question?: Asked;
  summary?: string;
  interactions: (Omit<Interaction, 'timestamp'> & { timestamp?: string })[];
  cost_usd?: number;
  tokens?: Tokens;
  status: Verdict;
  brief: Brief;
  warnings?: string[];
}

export async function reportOn(
  file: string,
  { format, reading, warnings }: LogFile,
  given: string | undefined,
  judging: JudgeOptions,
): Promise<Report> {
  const { ending, interactions, summary, usage } = reading;
  const instructions = given ?? reading.instructions ?? '';
  const evidence = evidenceIn(reading);
  const brief = await judge({ instructions, interactions, reading, ending, evidence }, judging);
  return {
    file,
    format,
    outcome: ending.outcome,
    reason: 'reason' in ending ? ending.reason : undefined,
    question: 'question' in ending ? ending.question : undefined,
    summary,
    interactions: interactions.map(({ timestamp, ...rest }) =>
      timestamp === UNKNOWN_TIME ? rest : { ...rest, timestamp },
    ),
    ...usage,
    cost_usd: usage.cost_usd && roundCost(usage.cost_usd),
    status: verdictOf(brief),
    brief,
    warnings,
  };
}

export function describeReport({ file, status, brief, question, ...report }: Report): string {
  const label = paintStatus(status, statusLabel({ status, brief, state: 'completed' }));
  return paragraphs(
    `${paint('bold', oneLine(file))}  ${label}`,
    fields({
      Format: report.format,
      Outcome: report.reason ? `${report.outcome} (${report.reason})` : report.outcome,
      Goal: brief.goal,
      State: report.summary && report.outcome === 'completed' ? undefined : brief.current_state,
      ...verdict(brief),
      Cost: cost(report),
    }),
    section('Summary', report.summary),
    section('Q&A history', report.interactions.map(describeInteraction).join('\n')),
    question && `${paint('bold', 'Question')}\n${describeQuestion(question)}`,
  );
}

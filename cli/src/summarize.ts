import { closeSync, openSync, readSync } from 'node:fs';
import { hasCode, messageOf } from '@debrief/shared/errors';
import type { Asked } from '@debrief/shared/task/ending';
import type { Reason } from '@debrief/shared/task/reasons';
import type { Brief, Interaction, Outcome, Tokens, Verdict } from '@debrief/shared/task/schema';
import { verdictOf } from '@debrief/shared/task/status';
import { UNKNOWN_TIME } from '@debrief/shared/transcript/dialogue';
import { type LogFile, readLogFile } from '@debrief/shared/transcript/file/read-file';
import { type JudgeOptions, judge } from '@debrief/summarizer/judge';
import {
  describeInteraction,
  describeQuestion,
  fields,
  paintStatus,
  paragraphs,
  section,
  statusLabel,
  verdict,
} from './client/render.ts';
import { note, oneLine, paint, printJson } from './terminal.ts';

const STDIN = '-';
const CHUNK_BYTES = 256 * 1024;
const FILE_FAULTS = {
  ENOENT: 'No such file.',
  EISDIR: 'This is a folder. Name the files in it, such as FOLDER/*.jsonl.',
  EACCES: 'Permission to read the file is denied.',
};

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
}

/** Reads and judges each file in turn. The exit code is 1 if any of them could not be read. */
export async function summarizeFiles(
  files: string[],
  options: { json?: boolean; instructions?: string },
): Promise<number> {
  const judging = await loadJudgeOptions();
  let exitCode = 0;
  for (const file of files) {
    const log = await readPath(file);
    if ('error' in log) {
      exitCode = 1;
      if (options.json) printJson({ file, error: log.error });
      else note(`${file}: ${log.error}`);
      continue;
    }
    const report = await reportOn(file, log, options.instructions, judging);
    if (options.json) printJson(report);
    else console.log(`${describe(report)}\n`);
  }
  return exitCode;
}

/** Checking the settings takes longer than reading most logs, so it waits until there are any. */
async function loadJudgeOptions(): Promise<JudgeOptions> {
  const isSet = Object.keys(process.env).some((name) => /^DEBRIEF_(?:MODEL|VERDICT)/.test(name));
  if (!isSet) return {};
  const { judgeOptionsFrom } = await import('@debrief/summarizer/settings');
  return judgeOptionsFrom(process.env);
}

async function readPath(file: string): Promise<LogFile | { error: string }> {
  try {
    return await readLogFile(file === STDIN ? process.stdin : chunksOf(file));
  } catch (error) {
    const [, fault] = Object.entries(FILE_FAULTS).find(([code]) => hasCode(error, code)) ?? [];
    return { error: fault ?? messageOf(error) };
  }
}

/** Fills one buffer again and again, which takes a third less time than a stream. */
function* chunksOf(file: string): Generator<Uint8Array> {
  const descriptor = openSync(file, 'r');
  const buffer = Buffer.allocUnsafe(CHUNK_BYTES);
  try {
    for (let size = readSync(descriptor, buffer); size > 0; size = readSync(descriptor, buffer)) {
      yield buffer.subarray(0, size);
    }
  } finally {
    closeSync(descriptor);
  }
}

async function reportOn(
  file: string,
  { format, reading }: LogFile,
  given: string | undefined,
  judging: JudgeOptions,
): Promise<Report> {
  const { ending, interactions, summary, usage } = reading;
  const instructions = given ?? reading.instructions ?? '';
  const brief = await judge({ instructions, interactions, reading, ending, evidence: {} }, judging);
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
    status: verdictOf(brief),
    brief,
  };
}

function describe({ file, status, brief, question, ...report }: Report): string {
  const label = paintStatus(status, statusLabel({ status, brief, state: 'completed' }));
  return paragraphs(
    `${paint('bold', oneLine(file))}  ${label}`,
    fields({
      Format: report.format,
      Outcome: report.reason ? `${report.outcome} (${report.reason})` : report.outcome,
      Goal: brief.goal,
      State: report.summary && report.outcome === 'completed' ? undefined : brief.current_state,
      ...verdict(brief),
      Cost: report.cost_usd ? `$${report.cost_usd.toFixed(4)}` : undefined,
    }),
    section('Summary', report.summary),
    section('Q&A history', report.interactions.map(describeInteraction).join('\n')),
    question && `${paint('bold', 'Question')}\n${describeQuestion(question)}`,
  );
}

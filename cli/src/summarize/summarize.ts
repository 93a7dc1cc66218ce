import type { JudgeOptions } from '@debrief/summarizer/judge';
import { note, printJson } from '../terminal.ts';
import { readPath } from './read-path.ts';
import { describeReport, reportOn } from './report.ts';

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
    for (const warning of log.warnings ?? []) note(`${file}: ${warning}`);
    const report = await reportOn(file, log, options.instructions, judging);
    if (options.json) printJson(report);
    else console.log(`${describeReport(report)}\n`);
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

// The limits that are too large for the test suite, each just below and just above.
import { LIMITS } from '@debrief/shared/task';
import { peakResidentMb } from '../support/artifacts.ts';
import {
  claudeRecord,
  finalMessage,
  finish,
  printRecords,
  shellTask,
} from '../support/shell-agent.ts';
import { MB, type Row, round, withCluster } from './measure.ts';

const CAP = { seconds: 180, mb: 400 };

const text = (bytes: number) => `yes ${'x'.repeat(999)} | head -c ${bytes}`;

/** One line of exactly `bytes`, whose summary counts only if the line is read. */
function longLine(bytes: number): string {
  const [before, after] = JSON.stringify(claudeRecord.text(`#\n${finalMessage('Read.')}`)).split(
    /#(.*)/s,
  );
  const padding = `head -c ${bytes - before!.length - after!.length} /dev/zero | tr '\\0' x`;
  return `printf %s '${before}'; ${padding}; printf '%s\\n' '${after}'; ${printRecords(claudeRecord.result())}`;
}

/** Random bytes are the worst case: the bundle holds them once, and the patch 1.29 times more. */
const checkpointOf = (bytes: number) =>
  `head -c ${Math.round(bytes / 2.289)} /dev/urandom > data; ${finish()}`;

const CASES = [
  {
    work: 'Output, a quarter of 1 GB',
    task: shellTask(text(LIMITS.output / 4)),
    expected: 'completed',
  },
  { work: 'Output, exactly 1 GB', task: shellTask(text(LIMITS.output)), expected: 'completed' },
  {
    work: 'Output, one byte more',
    task: shellTask(text(LIMITS.output + 1)),
    expected: 'output_limit',
  },
  {
    work: 'Checkpoint, a quarter of 512 MB',
    task: shellTask(checkpointOf(LIMITS.checkpoint / 4)),
    expected: 'completed',
  },
  {
    work: 'Checkpoint, 4 MB under 512 MB',
    task: shellTask(checkpointOf(LIMITS.checkpoint - 4 * MB)),
    expected: 'completed',
  },
  {
    work: 'Checkpoint, 4 MB over',
    task: shellTask(checkpointOf(LIMITS.checkpoint + 4 * MB)),
    expected: 'unsaved',
  },
  {
    work: 'Log line, exactly 32 MB',
    task: shellTask(longLine(LIMITS.line), 'shell-claude'),
    expected: 'completed',
    summary: true,
  },
  {
    work: 'Log line, one byte more',
    task: shellTask(longLine(LIMITS.line + 1), 'shell-claude'),
    expected: 'completed',
    summary: false,
  },
];

export async function limits(): Promise<Row[]> {
  const rows: Row[] = [];
  for (const { work, task, expected, summary } of CASES) {
    const describe = (end: string, read: boolean) =>
      summary === undefined ? end : `${end}, ${read ? 'read' : 'skipped'}`;
    const row = await withCluster({}, async ({ client, api, runners, summarizers }) => {
      const { id, created_at } = await client.createTask(task);
      const ended = await client.waitForTask(id, {
        signal: AbortSignal.timeout(CAP.seconds * 1000),
      });
      const seconds = (Date.parse(ended.updated_at) - Date.parse(created_at)) / 1000;
      const mb = Math.max(
        ...[api, ...runners, ...summarizers].map(({ pid }) => peakResidentMb(pid)),
      );
      const [result, target] = [
        describe(ended.state_reason ?? ended.state, ended.summary === 'Read.'),
        describe(expected, summary === true),
      ];
      return {
        work,
        measured: `${round(seconds)} s, ${round(mb)} MB`,
        result,
        target,
        met: result === target && mb < CAP.mb,
      };
    });
    rows.push(row);
  }
  return rows;
}

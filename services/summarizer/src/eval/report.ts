import type { Verdict } from '@debrief/shared/task';
import type { Scored } from './score.ts';

const VERDICTS: Verdict[] = ['done', 'waiting_on_you', 'blocked'];
const COLUMN = 16;

export function report(results: Scored[]): string {
  const done = results.filter(({ sample }) => sample.status === 'done');
  const unfinished = results.filter(({ sample }) => sample.status !== 'done');
  return [
    share('Accuracy', results, ({ sample, verdict }) => verdict === sample.status),
    share('False dones', unfinished, ({ verdict }) => verdict === 'done'),
    share('Missed dones', done, ({ verdict }) => verdict !== 'done'),
    ...modelFailures(results),
    '',
    ...confusionTable(results),
  ].join('\n');
}

export function listMisses(results: Scored[]): string {
  return results
    .filter(({ sample, verdict }) => verdict !== sample.status)
    .map(({ sample, verdict, brief }) => {
      // Quoted, so that control characters in an ending do not reach the terminal.
      const [id, reason] = [sample.id, brief.reason].map((text) => JSON.stringify(text));
      return `${id}: ${sample.status}, judged ${verdict}: ${reason}`;
    })
    .join('\n');
}

function share(name: string, among: Scored[], counts: (result: Scored) => boolean): string {
  const count = among.filter(counts).length;
  const percent = among.length > 0 ? `${((100 * count) / among.length).toFixed(1)}%` : 'n/a';
  return `${name.padEnd(COLUMN)}${percent} (${count} of ${among.length})`;
}

/** Without this, the rules' verdicts would pass for the model's. */
function modelFailures(results: Scored[]): string[] {
  const first = results.find(({ brief }) => brief.model_error)?.brief.model_error;
  if (!first) return [];
  const failures = share('Model failures', results, ({ brief }) => brief.source !== 'model');
  return [`${failures}, judged by the rules instead. The first: ${JSON.stringify(first)}`];
}

function confusionTable(results: Scored[]): string[] {
  const row = (name: string, cells: (string | number)[]): string =>
    name.padEnd(COLUMN) + cells.map((cell) => String(cell).padStart(COLUMN)).join('');
  const count = (label: Verdict, judged: Verdict): number =>
    results.filter(({ sample, verdict }) => sample.status === label && verdict === judged).length;
  return [
    row('label \\ verdict', VERDICTS),
    ...VERDICTS.map((label) =>
      row(
        label,
        VERDICTS.map((judged) => count(label, judged)),
      ),
    ),
  ];
}

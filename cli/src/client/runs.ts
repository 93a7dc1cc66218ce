// What has happened to one task: its runs, and what people did to it.
import type { HistoryEntry, Run } from '@debrief/shared/client';
import { formatDuration } from '../durations.ts';
import { note, printJson } from '../terminal.ts';
import { openTask } from './ids.ts';
import { cost, describeProgress } from './render.ts';
import { type Column, printRows } from './table.ts';

const HISTORY_COLUMNS: Column<HistoryEntry>[] = [
  { heading: 'AT', cell: ({ at }) => at },
  { heading: 'ACTION', cell: ({ action }) => action },
  { heading: 'BY', cell: ({ by }) => by },
  { heading: 'REASON', cell: ({ reason }) => reason },
];

export async function runs(prefix: string, { json }: { json?: boolean }): Promise<void> {
  const { client, task } = await openTask(prefix);
  const { data } = await client.listRuns(task.id);
  if (json) return printJson(data);
  if (data.length === 0) return note('The task has not run yet.');
  const columns: Column<Run>[] = [
    { heading: 'RUN', cell: ({ number }) => String(number) },
    { heading: 'KIND', cell: ({ kind }) => kind },
    { heading: 'RUNNER', cell: ({ runner }) => runner },
    { heading: 'AGENT', cell: ({ agent }) => agent },
    { heading: 'STARTED', cell: ({ started_at }) => started_at },
    { heading: 'TOOK', cell: took },
    { heading: 'OUTCOME', cell: ({ outcome = 'running' }) => outcome },
    { heading: 'REASON', cell: ({ reason }) => reason },
    { heading: 'COST', cell: cost },
    { heading: 'DETAIL', cell: (run) => (run.ended_at ? run.error : describeProgress(task)) },
  ];
  printRows(columns, data);
}

export async function history(prefix: string, { json }: { json?: boolean }): Promise<void> {
  const { client, task } = await openTask(prefix);
  const { data } = await client.getHistory(task.id);
  if (json) printJson(data);
  else printRows(HISTORY_COLUMNS, data);
}

function took({ started_at, ended_at }: Run): string {
  const end = ended_at ? Date.parse(ended_at) : Date.now();
  return formatDuration(end - Date.parse(started_at)) ?? '0s';
}

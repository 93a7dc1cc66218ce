// `debrief usage`.
import type { UsageGroup, UsageRow } from '@debrief/shared/client';
import { connect } from '../client/connect.ts';
import { type Column, printRows } from '../client/table.ts';
import { note, printJson } from '../terminal.ts';

interface Options {
  by: UsageGroup;
  since?: string;
  json?: boolean;
}

const COLUMNS: Column<UsageRow>[] = [
  { heading: 'TASKS', cell: ({ tasks }) => String(tasks) },
  { heading: 'RUNS', cell: ({ runs }) => String(runs) },
  { heading: 'COST', cell: ({ cost_usd }) => `$${cost_usd.toFixed(4)}` },
  { heading: 'TOKENS IN', cell: ({ tokens }) => String(tokens.input) },
  { heading: 'TOKENS OUT', cell: ({ tokens }) => String(tokens.output) },
  { heading: 'UNCAPPED RUNS', cell: ({ uncapped_runs }) => String(uncapped_runs) },
];

export async function usage({ by, since, json }: Options): Promise<void> {
  const { data } = await (await connect()).client.getUsage({ by, since });
  if (json) return printJson(data);
  if (data.length === 0) return note('No runs.');
  printRows([{ heading: by.toUpperCase(), cell: ({ key }) => key || '(none)' }, ...COLUMNS], data);
  if (data.some(({ uncapped_runs }) => uncapped_runs > 0)) {
    note('Uncapped runs reported no cost. They count in tokens only, and no budget limits them.');
  }
}

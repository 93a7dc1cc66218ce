import type { Client, ListQuery, TaskRow } from '@debrief/shared/client';
import { awaitsSlot, explainBusySlots } from '@debrief/shared/fleet';
import { age } from '../durations.ts';
import { type FilterFlags, queryOf } from '../flags/filters.ts';
import { note, oneLine, printJson } from '../terminal.ts';
import { connect } from './connect.ts';
import { openTask } from './ids.ts';
import { proofLabel } from './proof.ts';
import { cost, describeTask, paintStatus, paragraphs, statusLabel } from './render.ts';
import { type Column, table } from './table.ts';

const PAGE_SIZE = 200;
const COLUMNS: Column<TaskRow>[] = [
  { heading: 'ID', cell: ({ id }) => id },
  { heading: 'STATUS', cell: statusLabel, paint: ({ status }, text) => paintStatus(status, text) },
  { heading: 'STATE', cell: stateAndWait },
  { heading: 'AGENT', cell: ({ agent }) => agent.type },
  { heading: 'PROOF', cell: proofLabel },
  { heading: 'LANDING', cell: ({ landing }) => landing?.state },
  { heading: 'SIZE', cell: size },
  { heading: 'COST', cell: cost },
  { heading: 'AGE', cell: ({ created_at }) => age(created_at) },
  { heading: 'NAME', cell: ({ name }) => name },
];

export interface ListOptions extends FilterFlags {
  limit: number;
  all?: boolean;
  json?: boolean;
}

export async function list(options: ListOptions): Promise<void> {
  const { all, json } = options;
  const { client } = await connect();
  const filter = queryOf(options);
  const { tasks, more } = await fetchTasks(client, filter, all ? Infinity : options.limit);

  if (json) printJson(tasks);
  else if (tasks.length === 0) note('No tasks.');
  else if (process.stdout.isTTY) console.log(table(COLUMNS, tasks));
  else console.log(tasks.map(tabSeparated).join('\n'));
  if (more) note(`These are the newest ${tasks.length}. --all lists the rest.`);
}

export async function show(prefix: string, { json }: { json?: boolean }): Promise<void> {
  const { client, task } = await openTask(prefix);
  if (json) printJson(task);
  else console.log(paragraphs(describeTask(task), await explainSlots(client, task)));
}

/** Only an admin may list the runners. Anyone else is told only that it waits for a slot. */
async function explainSlots(client: Client, task: TaskRow): Promise<string | undefined> {
  if (!awaitsSlot(task)) return undefined;
  const { data: runners = [] } = await client.listRunners().catch(() => ({ data: undefined }));
  return explainBusySlots(task, runners) ?? (task.error ? undefined : 'It waits for a free slot.');
}

async function fetchTasks(
  client: Client,
  filter: ListQuery,
  wanted: number,
): Promise<{ tasks: TaskRow[]; more: boolean }> {
  const tasks: TaskRow[] = [];
  let cursor: string | undefined;
  do {
    const limit = Math.min(PAGE_SIZE, wanted - tasks.length);
    const page = await client.listTasks({ ...filter, limit, cursor });
    tasks.push(...page.data);
    cursor = page.next_cursor ?? undefined;
  } while (cursor && tasks.length < wanted);
  return { tasks, more: cursor !== undefined };
}

/** For `cut` and `awk`: tabs, stable codes, and nothing cut short. */
function tabSeparated({ id, status, state, agent, created_at, name }: TaskRow): string {
  return [id, status, state, agent.type, created_at, oneLine(name)].join('\t');
}

function stateAndWait({ state, state_reason }: TaskRow): string {
  return state === 'queued' && state_reason ? `${state} (${state_reason})` : state;
}

function size({ git }: TaskRow): string | undefined {
  return git?.additions === undefined ? undefined : `+${git.additions} -${git.deletions ?? 0}`;
}

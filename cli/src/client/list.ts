import type { Client, ListQuery, TaskRow } from '@debrief/shared/client';
import { note, oneLine, paint, printJson } from '../terminal.ts';
import { connect } from './connect.ts';
import { openTask } from './ids.ts';
import { describeTask, paintStatus, statusLabel } from './render.ts';

const PAGE_SIZE = 200;
const HEADINGS = ['ID', 'STATUS', 'STATE', 'AGENT', 'AGE', 'NAME'];
const NARROWEST_NAME = 20;
const UNITS = { d: 86_400_000, h: 3_600_000, m: 60_000, s: 1000 };

export interface ListOptions extends Pick<ListQuery, 'status' | 'state' | 'tag'> {
  createdBy?: string;
  search?: string;
  limit: number;
  all?: boolean;
  json?: boolean;
}

export async function list(options: ListOptions): Promise<void> {
  const { status, state, tag, createdBy, search, all, json } = options;
  const { client } = await connect();
  const filter = { status, state, tag, created_by: createdBy, q: search };
  const { tasks, more } = await fetchTasks(client, filter, all ? Infinity : options.limit);

  if (json) printJson(tasks);
  else if (tasks.length === 0) note('No tasks.');
  else if (process.stdout.isTTY) console.log(table(tasks));
  else console.log(tasks.map(tabSeparated).join('\n'));
  if (more) note(`These are the newest ${tasks.length}. --all lists the rest.`);
}

export async function show(prefix: string, { json }: { json?: boolean }): Promise<void> {
  const { task } = await openTask(prefix);
  if (json) printJson(task);
  else console.log(describeTask(task));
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

function table(tasks: TaskRow[]): string {
  const cells = (task: TaskRow): string[] => [
    task.id,
    statusLabel(task),
    task.state,
    task.agent.type,
    age(task.created_at),
  ];
  const widths = tasks.reduce(
    (widest, task) => cells(task).map((cell, column) => Math.max(cell.length, widest[column] ?? 0)),
    HEADINGS.map((heading) => heading.length),
  );
  const pad = (row: string[]): string[] =>
    row.map((cell, column) => cell.padEnd(widths[column] ?? 0));
  const used = widths.reduce((sum, width) => sum + width + 2, 0);
  const room = Math.max(NARROWEST_NAME, (process.stdout.columns || Infinity) - used);

  const rows = tasks.map((task) => {
    const [id, status = '', ...rest] = pad(cells(task));
    return [id, paintStatus(task.status, status), ...rest, oneLine(task.name, room)].join('  ');
  });
  return [paint('dim', pad(HEADINGS).join('  ')), ...rows].join('\n');
}

function age(time: string): string {
  const elapsed = Date.now() - Date.parse(time);
  const [unit, length] = Object.entries(UNITS).find(([, ms]) => elapsed >= ms) ?? [];
  return length ? `${Math.floor(elapsed / length)}${unit}` : 'now';
}

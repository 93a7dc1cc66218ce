// The commands that operate the fleet.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Client, Runner } from '@debrief/shared/client';
import { note, oneLine, printJson } from '../terminal.ts';
import { connect } from './connect.ts';
import { type Column, printRows } from './table.ts';

const DRAIN_POLL_MS = 500;

const COLUMNS: Column<Runner>[] = [
  { heading: 'NAME', cell: ({ name }) => name },
  { heading: 'STATE', cell: stateOf },
  { heading: 'VERSION', cell: ({ version }) => version },
  { heading: 'ACCOUNT', cell: ({ account }) => account },
  { heading: 'SLOTS', cell: slotsOf },
  { heading: 'LABELS', cell: ({ labels }) => labels?.join(',') },
  { heading: 'TASKS', cell: ({ tasks }) => tasks.join(' ') },
  { heading: 'PROBLEM', cell: ({ problem }) => problem },
];

interface Options {
  json?: boolean;
}

export async function pause(
  words: string[],
  options: Options & { reason?: string },
): Promise<void> {
  const { client } = await connect();
  const state = await client.pause({ reason: options.reason ?? (words.join(' ') || undefined) });
  report(
    options,
    state,
    'Paused. Runs in progress go on, and no other starts until `debrief resume`.',
  );
}

export async function resume(options: Options): Promise<void> {
  const { client } = await connect();
  await client.resume();
  report(options, { paused: false }, 'Resumed.');
}

export async function listRunners({ json }: Options): Promise<void> {
  const { client } = await connect();
  const [{ data }, { paused, by }] = await Promise.all([client.listRunners(), client.getPause()]);
  if (json) printJson(data);
  else if (data.length === 0) note('No runner is live.');
  else printRows(COLUMNS, data);
  if (paused) note(`${by} has paused the fleet.`);
}

export async function drainRunner(
  name: string,
  options: Options & { wait?: boolean },
): Promise<void> {
  const { client } = await connect();
  const runner = await client.drainRunner(name);
  const tasks = options.wait ? await waitForTasksToEnd(client, name) : runner.tasks;
  const left = tasks.length > 0 ? `still runs ${tasks.join(', ')}` : 'runs nothing';
  report(options, { ...runner, tasks }, `${name} takes no more work, and ${left}.`);
}

export async function resumeRunner(name: string, options: Options): Promise<void> {
  const { client } = await connect();
  const runner = await client.resumeRunner(name);
  const state = runner.draining ? 'is shutting down, and takes no work' : 'takes work again';
  report(options, runner, `${name} ${state}.`);
}

async function waitForTasksToEnd(client: Client, name: string): Promise<[]> {
  const isBusy = (runner: Runner): boolean => runner.name === name && runner.tasks.length > 0;
  while ((await client.listRunners()).data.some(isBusy)) await sleep(DRAIN_POLL_MS);
  return [];
}

function report({ json }: Options, value: object, text: string): void {
  if (json) printJson(value);
  else console.log(oneLine(text));
}

function stateOf({ draining, problem }: Runner): string {
  if (problem) return 'stood down';
  return draining ? 'draining' : 'ready';
}

function slotsOf({ agents, busy, slots }: Runner): string {
  return agents.map((agent) => `${agent}:${busy[agent] ?? 0}/${slots}`).join(' ');
}

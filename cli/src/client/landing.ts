// The commands that merge done work, or give it up.
import { setTimeout as sleep } from 'node:timers/promises';
import { ApiError, type Client, type Task } from '@debrief/shared/client';
import { UsageError } from '../failure.ts';
import { note, oneLine, printJson } from '../terminal.ts';
import { connect } from './connect.ts';
import { resolveIds } from './ids.ts';
import { retryDuringOutage } from './outage.ts';
import { describeLanding, describeOutcome, headline } from './render.ts';
import { EXIT_CODES, type WaitOptions } from './wait.ts';

const POLL_MS = 250;
const ERROR = 1;

interface MergeOptions extends WaitOptions {
  squash?: boolean;
  headSha?: string;
  wait?: boolean;
}

export async function merge(prefixes: string[], options: MergeOptions): Promise<void> {
  const { squash, headSha: head_sha } = options;
  if (head_sha && prefixes.length > 1)
    throw new UsageError('--head-sha is about one task. Give one id.');
  const { client } = await connect();
  const request = { method: squash ? ('squash' as const) : undefined, head_sha };
  // All are asked for before any is awaited, so that they queue in the order given.
  const asked = await each(client, prefixes, (id) => client.merge(id, request));
  for (const task of asked) {
    if (!options.wait) {
      report(task, options);
      continue;
    }
    const ended = await awaitMerge(client, task.id, options);
    report(ended, options);
    process.exitCode ||= exitCodeOf(ended);
  }
}

export async function close(prefixes: string[], options: WaitOptions): Promise<void> {
  const { client } = await connect();
  for (const task of await each(client, prefixes, (id) => client.close(id))) report(task, options);
}

/** One task that is refused does not keep the others back. */
async function each(
  client: Client,
  prefixes: string[],
  act: (id: string) => Promise<Task>,
): Promise<Task[]> {
  const tasks: Task[] = [];
  for (const id of await resolveIds(client, prefixes)) {
    try {
      tasks.push(await act(id));
    } catch (error) {
      if (!(error instanceof ApiError) || error.problem.status !== 409) throw error;
      note(`${id}: ${error.message}`);
      process.exitCode = ERROR;
    }
  }
  return tasks;
}

async function awaitMerge(client: Client, id: string, { json, quiet }: WaitOptions): Promise<Task> {
  for (let shown: string | undefined; ; await sleep(POLL_MS)) {
    const task = await retryDuringOutage(() => client.getTask(id));
    const { state, detail } = task.landing ?? {};
    // The agent may ask a question while it resolves a conflict.
    if (state !== 'merging' || (task.status !== 'working' && task.status !== 'done')) return task;
    if (detail && detail !== shown && !json && !quiet) note(`${id}  ${oneLine(detail)}`);
    shown = detail;
  }
}

function report(task: Task, { json }: WaitOptions): void {
  if (json) printJson(task);
  else if (task.status !== 'done' && task.status !== 'working')
    console.log(`\n${describeOutcome(task)}\n`);
  else console.log(`${headline(task)}  ${oneLine(describeLanding(task) ?? '')}`);
}

function exitCodeOf({ landing, status }: Task): number {
  if (landing?.state === 'merged') return 0;
  if (landing?.state === 'closed') return EXIT_CODES.cancelled;
  return status === 'done' || status === 'working' ? EXIT_CODES.waiting_on_you : EXIT_CODES[status];
}

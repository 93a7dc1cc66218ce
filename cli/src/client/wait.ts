import type { Client, Status, Task } from '@debrief/shared/client';
import { MAX_WAIT_SECONDS } from '@debrief/shared/task';
import { printJson } from '../terminal.ts';
import { connect } from './connect.ts';
import { resolveIds } from './ids.ts';
import { retryDuringOutage } from './outage.ts';
import { showProgress } from './progress.ts';
import { describeOutcome } from './render.ts';

export const EXIT_CODES: Record<Status, number> = {
  done: 0,
  working: 1,
  waiting_on_you: 3,
  blocked: 4,
  cancelled: 5,
};

export interface WaitOptions {
  json?: boolean;
  quiet?: boolean;
}

export async function wait(prefixes: string[], options: WaitOptions): Promise<void> {
  const { client } = await connect();
  await awaitTasks(client, await resolveIds(client, prefixes), options);
}

/** Reports each task in turn once it stops working. The first that is not done sets the exit code. */
export async function awaitTasks(
  client: Client,
  ids: string[],
  { json, quiet }: WaitOptions,
): Promise<void> {
  for (const [index, id] of ids.entries()) {
    const endProgress = json || quiet ? undefined : showProgress(client, id);
    const task = await settled(client, id).finally(endProgress);
    if (json) printJson(task);
    else console.log(`${index > 0 ? '\n' : ''}${describeOutcome(task)}`);
    process.exitCode ||= EXIT_CODES[task.status];
  }
}

async function settled(client: Client, id: string): Promise<Task> {
  for (;;) {
    // Each poll is retried on its own, so that the time allowed for an outage starts afresh.
    const task = await retryDuringOutage(() => client.getTask(id, { wait: MAX_WAIT_SECONDS / 2 }));
    if (task.status !== 'working') return task;
  }
}

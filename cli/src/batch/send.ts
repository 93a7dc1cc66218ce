import type { CreateTask, Task } from '@debrief/shared/client';
import { messageOf, UserError } from '@debrief/shared/util';
import { note } from '../terminal.ts';
import type { Planned } from './plan.ts';
import type { Sender } from './receipts.ts';

/** Sends the tasks in order, so that each key has its id by the time a later entry names it. */
export async function* sendAll(
  sender: Sender,
  tasks: Planned[],
  knownIds: Map<string, string>,
): AsyncGenerator<Task> {
  const ids = new Map(knownIds);
  const idOf = (name: string): string => ids.get(name) ?? name;
  const copies = new Map<string, number>();

  for (const [index, { place, key, request: planned }] of tasks.entries()) {
    const request: CreateTask = {
      ...planned,
      depends_on: planned.depends_on?.map(idOf),
      start_from: planned.start_from && idOf(planned.start_from),
    };
    // Committing a corrected batch file moves HEAD. Entries already sent must not look new then.
    const content = JSON.stringify({ ...request, repo: request.repo?.url });
    copies.set(content, (copies.get(content) ?? 0) + 1);

    const { task, earlier } = await sender
      .send(request, `${copies.get(content)} ${content}`)
      .catch((error: unknown) => {
        if (tasks.length === 1) throw error;
        throw new UserError(
          `${place}${messageOf(error)}\n${index} of ${tasks.length} tasks were sent. ` +
            'Run the same command again to send the rest: none will be sent twice.',
        );
      });
    if (earlier) note(`${place}was already sent, as ${task.id}.`);
    if (key) ids.set(key, task.id);
    yield task;
  }
  await sender.finish?.();
}

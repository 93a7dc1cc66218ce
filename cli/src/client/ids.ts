import type { Client, Task } from '@debrief/shared/client';
import { UserError } from '@debrief/shared/util';
import { firstLine } from '@debrief/shared/task';
import { connect } from './connect.ts';

export const ID_PREFIX = /^[0-9a-f]{1,16}$/i;
const MATCHES_SHOWN = 5;

export async function resolveId(client: Client, prefix: string): Promise<string> {
  if (!ID_PREFIX.test(prefix)) {
    throw new UserError(
      `"${prefix}" is not a task id or the start of one. \`debrief ls\` lists them.`,
    );
  }
  const { data } = await client.listTasks({
    id_prefix: prefix.toLowerCase(),
    limit: MATCHES_SHOWN,
  });
  const [match, another] = data;
  if (!match) throw new UserError(`No task's id starts with ${prefix}. \`debrief ls\` lists them.`);
  if (!another) return match.id;
  const matches = data.map(({ id, name }) => `  ${id}  ${firstLine(name)}`);
  throw new UserError(
    [`More than one task starts with ${prefix}. Give more of the id:`, ...matches].join('\n'),
  );
}

/** All are resolved before any is acted on, so that a typing mistake changes nothing. */
export async function resolveIds(client: Client, prefixes: string[]): Promise<string[]> {
  const ids = new Set<string>();
  for (const prefix of prefixes) ids.add(await resolveId(client, prefix));
  return [...ids];
}

/** Connects, and fetches the task that a command is about. */
export async function openTask(prefix: string): Promise<{ client: Client; task: Task }> {
  const { client } = await connect();
  return { client, task: await client.getTask(await resolveId(client, prefix)) };
}

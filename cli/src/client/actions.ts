// The commands that change a task.
import type { Answer, Client, Task, Verdict } from '@debrief/shared/client';
import { UsageError } from '../failure.ts';
import { type AgentFlags, agentFields } from '../flags/agent.ts';
import { type CorrectionFlags, correctionFields } from '../flags/corrections.ts';
import type { GeneralFlags } from '../flags/general.ts';
import { definedFields, textOf } from '../flags/values.ts';
import { printJson } from '../terminal.ts';
import { uploadAll } from './attach.ts';
import { connect } from './connect.ts';
import { openTask, resolveIds } from './ids.ts';
import { headline } from './render.ts';
import { awaitTasks, type WaitOptions } from './wait.ts';

export interface ReportOptions extends WaitOptions {
  wait?: boolean;
}

export async function answer(
  prefix: string,
  words: string[],
  options: ReportOptions & { question?: string; onBehalfOf?: string },
): Promise<void> {
  const { client, task } = await openTask(prefix);
  const oneForEachItem = words.length > 1 && (task.question?.items.length ?? 0) > 1;
  const reply: Answer = oneForEachItem ? { answers: words } : { answer: await textOf(words) };
  const question_id = options.question ?? task.question?.id;
  const body = { ...reply, question_id, on_behalf_of: options.onBehalfOf };
  await report(client, await client.answer(task.id, body), options);
}

export async function say(
  prefix: string,
  words: string[],
  options: ReportOptions &
    AgentFlags &
    CorrectionFlags & { attach?: string[]; interrupt?: boolean; onBehalfOf?: string },
): Promise<void> {
  const { client, task } = await openTask(prefix);
  const message = {
    content: await textOf(words),
    interrupt: options.interrupt,
    attachments: await uploadAll(client, options.attach),
    on_behalf_of: options.onBehalfOf,
    ...agentFields(options),
    ...correctionFields(options, task),
  };
  await report(client, await client.sendMessage(task.id, message), options);
}

export async function retry(
  prefix: string,
  options: ReportOptions & AgentFlags & CorrectionFlags,
): Promise<void> {
  const { client, task } = await openTask(prefix);
  const overrides = { ...agentFields(options), ...correctionFields(options, task) };
  await report(client, await client.retry(task.id, overrides), options);
}

export async function pin(
  prefix: string,
  status: Verdict | undefined,
  options: { reason?: string; clear?: boolean; json?: boolean },
): Promise<void> {
  if (Boolean(status) === Boolean(options.clear)) {
    throw new UsageError('Give either a status (done, waiting_on_you or blocked) or --clear.');
  }
  const { client, task } = await openTask(prefix);
  const pinned = status
    ? client.pin(task.id, { status, reason: options.reason })
    : client.unpin(task.id);
  await report(client, await pinned, options);
}

export async function cancel(
  prefixes: string[],
  options: { reason?: string; json?: boolean },
): Promise<void> {
  const { client } = await connect();
  for (const id of await resolveIds(client, prefixes)) {
    await report(client, await client.cancel(id, { reason: options.reason }), options);
  }
}

interface EditOptions extends Pick<GeneralFlags, 'name' | 'priority'> {
  /** False with --no-tag, as is `metadata` with --no-metadata. */
  tag?: string[] | false;
  metadata?: Record<string, string> | false;
  json?: boolean;
}

export async function edit(prefix: string, options: EditOptions): Promise<void> {
  const { name, priority, tag, metadata } = options;
  const changes = definedFields({
    name,
    priority,
    tags: tag === false ? [] : tag,
    metadata: metadata === false ? {} : metadata,
  });
  if (!changes) throw new UsageError('Give --name, --tag, --metadata or --priority.');
  const { client, task } = await openTask(prefix);
  await report(client, await client.changeTask(task.id, changes), options);
}

export async function remove(prefixes: string[], { json }: { json?: boolean }): Promise<void> {
  const { client } = await connect();
  for (const id of await resolveIds(client, prefixes)) {
    await client.deleteTask(id);
    if (json) printJson({ id, deleted: true });
    else console.log(`${id}  deleted`);
  }
}

async function report(client: Client, task: Task, options: ReportOptions): Promise<void> {
  if (options.wait) await awaitTasks(client, [task.id], options);
  else if (options.json) printJson(task);
  else console.log(headline(task));
}

import { setTimeout as sleep } from 'node:timers/promises';
import type { Client, LogQuery } from '@debrief/shared/client';
import { UserError } from '@debrief/shared/util';
import { note, printJson } from '../terminal.ts';
import { openTask } from './ids.ts';
import { isCutOff, retryDuringOutage } from './outage.ts';
import { decode, printBytes, printBytesAsJson } from './output.ts';
import { prettify } from './pretty.ts';

const POLL_MS = 500;
/** A cursor past the end of any log, for a reply that has only its headers. */
const THE_END = '999999999';

export interface LogsOptions {
  follow?: boolean;
  run?: number;
  stderr?: boolean;
  pretty?: boolean;
  json?: boolean;
}

type Log = Required<Omit<LogQuery, 'cursor'>> & { id: string };

export async function logs(prefix: string, options: LogsOptions): Promise<void> {
  const { client, task } = await openTask(prefix);
  const { id } = task;
  const stream = options.stderr ? 'stderr' : 'stdout';
  const { data: runs } = await client.listRuns(id);
  const [latest] = runs;
  if (options.follow) {
    const upcoming = task.state === 'queued' && latest?.ended_at ? 1 : 0;
    const first = options.run ?? (latest?.number ?? 1) + upcoming;
    return follow(client, { id, stream, run: first }, options);
  }

  const run = options.run ?? runs.find(({ kind }) => kind === 'work')?.number;
  if (!run) note('This task has not run yet. --follow waits for it.');
  if (run && options.pretty) return printPretty(client, { id, run, stream });
  const body = run ? (await client.getLog(id, { run, stream })).body : undefined;
  await (options.json
    ? printBytesAsJson({ id, run, stream }, 'text', body ?? [])
    : printBytes(body ?? []));
}

/** Goes on into each later run, unless one was asked for, until the task stops working. */
async function follow(client: Client, first: Log, options: LogsOptions): Promise<void> {
  for (let log = first; await hasStarted(client, log); log = { ...log, run: log.run + 1 }) {
    if (options.json) {
      for await (const text of decode(tail(client, log))) if (text) printJson({ ...log, text });
    } else if (options.pretty) {
      await printPretty(client, log, tail(client, log));
    } else {
      await printBytes(tail(client, log));
    }
    if (options.run) return;
  }
  if (options.run)
    throw new UserError(`The task has stopped working without a run ${options.run}.`);
}

/** Prints what is stored, unless it is given the output to follow. */
async function printPretty(
  client: Client,
  log: Log,
  live?: AsyncIterable<Uint8Array>,
): Promise<void> {
  const { id, ...query } = log;
  const { body, headers } = await client.getLog(id, { ...query, cursor: live && THE_END });
  const format = log.stream === 'stdout' ? headers.get('log-format') : 'text';
  console.log(`Run ${log.run}`);
  await printBytes(prettify(live ?? body ?? [], format));
}

async function hasStarted(client: Client, log: Log): Promise<boolean> {
  for (;;) {
    const progress = await progressOf(client, log);
    if (progress !== 'to_come') return progress !== 'never';
    await sleep(POLL_MS);
  }
}

async function* tail(client: Client, log: Log): AsyncGenerator<Uint8Array> {
  const { id, ...query } = log;
  let cursor: string | undefined;
  // Bytes printed since the cursor. When a cut-off reply is fetched again, that many are skipped.
  let printed = 0;
  for (;;) {
    // Checked before the read: if the run had ended by then, the read holds all of its output.
    const ended = (await progressOf(client, log)) !== 'running';
    const { body, headers } = await retryDuringOutage(() =>
      client.getLog(id, { ...query, cursor }),
    );
    let read = 0;
    try {
      for await (const chunk of (body ?? []) as AsyncIterable<Uint8Array>) {
        read += chunk.length;
        if (read <= printed) continue;
        yield chunk.subarray(chunk.length - (read - printed));
        printed = read;
      }
      if (ended) return;
      cursor = headers.get('next-cursor') ?? undefined;
      if (cursor) printed = 0;
    } catch (error) {
      if (!isCutOff(error)) throw error;
    }
    await sleep(POLL_MS);
  }
}

function progressOf(
  client: Client,
  { id, run }: Log,
): Promise<'to_come' | 'never' | 'running' | 'ended'> {
  return retryDuringOutage(async () => {
    const { status } = await client.getTask(id);
    const found = (await client.listRuns(id)).data.find(({ number }) => number === run);
    if (found) return found.ended_at ? 'ended' : 'running';
    return status === 'working' ? 'to_come' : 'never';
  });
}

import { dirname, resolve } from 'node:path';
import { UserError } from '@debrief/shared/util';
import { check } from '../batch/check.ts';
import { type Checkout, plan, type Source } from '../batch/plan.ts';
import { readBatch } from '../batch/read.ts';
import { type Sender, senderWithReceipts } from '../batch/receipts.ts';
import { sendAll } from '../batch/send.ts';
import { UsageError } from '../failure.ts';
import type { TaskFlags } from '../flags/task.ts';
import { textOf } from '../flags/values.ts';
import { checkOwnProject, findOwnProject } from '../project/choose.ts';
import { note, oneLine, printJson } from '../terminal.ts';
import type { ReportOptions } from './actions.ts';
import { uploadAll } from './attach.ts';
import { connect, isOnThisMachine, type ConnectedApi } from './connect.ts';
import { adjustToCheckout, findCheckout } from './current-checkout.ts';
import { awaitTasks } from './wait.ts';

const FAULTS_SHOWN = 20;
const REPO_FLAGS = ['ref', 'branch', 'target', 'dir', 'push'] as const;

export interface RunOptions extends TaskFlags, ReportOptions {
  file?: string;
  attach?: string[];
  idempotencyKey?: string;
}

export async function run(words: string[], options: RunOptions): Promise<void> {
  if (words.length === 0 && !options.file && typeof options.dir === 'string') {
    // In `run --dir "Fix the test"`, what follows the flag is no folder.
    return run([options.dir], { ...options, dir: true });
  }
  if (options.repo === false && REPO_FLAGS.some((flag) => options[flag])) {
    throw new UsageError(
      '--ref and --push need a repository, as do --branch, --target and --dir. Leave them out, or --no-repo.',
    );
  }
  const sources = await readSources(words, options.file);
  const checkout = await findCheckout();
  const own = options.project === undefined ? await findOwnProject() : undefined;
  const flags = {
    ...options,
    dir: chooseDir(options.dir, checkout),
    project: own?.name ?? options.project,
  };
  const { tasks, faults } = plan(sources, flags, checkout);
  if (faults.length > 0)
    throw options.file ? batchError(faults) : new UsageError(faults.join('\n'));

  const session = await connect();
  if (own) await checkOwnProject(session.client, own);
  const checked = await check(session.client, tasks);
  if (checked.faults.length > 0) throw batchError(checked.faults);
  if (checkout) {
    const requests = tasks.map(({ request }) => request);
    await adjustToCheckout(checkout, requests, { runnersAreHere: isOnThisMachine(session.url) });
  }

  const attached = await uploadAll(session.client, options.attach);
  for (const { request } of tasks) {
    if (attached) request.attachments = [...attached, ...(request.attachments ?? [])];
  }

  const ids: string[] = [];
  for await (const task of sendAll(await senderFor(session, options), tasks, checked.ids)) {
    ids.push(task.id);
    if (!options.json && !options.quiet) note(`Sent "${oneLine(task.name)}": ${task.url}`);
    if (options.wait) continue;
    // Shown at once, so that a mistyped --needs is not first noticed in the morning.
    if (!options.json && !options.quiet && task.error) note(`  ${oneLine(task.error)}`);
    if (options.json) printJson(task);
    else console.log(task.id);
  }
  if (options.wait) await awaitTasks(session.client, ids, options);
}

async function readSources(words: string[], file: string | undefined): Promise<Source[]> {
  if (words.length > 0 === (file !== undefined)) {
    throw new UsageError(
      'Give either the instructions or --file, as in: debrief run "Fix the failing test"',
    );
  }
  if (file === undefined)
    return [{ place: '', value: { instructions: await textOf(words) }, folder: '.' }];
  return (await readBatch(file)).map(({ line, value }, index) => ({
    place: `${file}, entry ${index + 1} (line ${line}): `,
    value,
    folder: dirname(file),
  }));
}

/** A bare --dir means the current subfolder. */
function chooseDir(dir: RunOptions['dir'], checkout: Checkout | undefined): string | undefined {
  if (dir !== true) return dir;
  if (!checkout)
    throw new UsageError('--dir needs a folder outside a git checkout, as in: --dir web');
  return checkout.subfolder;
}

async function senderFor(
  { client, home, url }: ConnectedApi,
  { file, idempotencyKey }: RunOptions,
): Promise<Sender> {
  if (file && !idempotencyKey) return senderWithReceipts(client, home, `${url} ${resolve(file)}`);
  let entry = 0;
  const nextKey = (): string | undefined =>
    file ? `${idempotencyKey}-${++entry}` : idempotencyKey;
  return {
    send: async (request) => ({
      task: await client.createTask(request, { idempotencyKey: nextKey() }),
    }),
  };
}

function batchError(faults: string[]): UserError {
  const more = faults.length > FAULTS_SHOWN ? [`…and ${faults.length - FAULTS_SHOWN} more.`] : [];
  return new UserError([...faults.slice(0, FAULTS_SHOWN), ...more, 'Nothing was sent.'].join('\n'));
}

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
import { gitIn } from '../git.ts';
import { checkOwnProject, findOwnProject } from '../project/choose.ts';
import { note, oneLine, printJson } from '../terminal.ts';
import type { ReportOptions } from './actions.ts';
import { connect, isOnThisMachine, type ConnectedApi } from './connect.ts';
import { awaitTasks } from './wait.ts';

const FAULTS_SHOWN = 20;

export interface RunOptions extends TaskFlags, ReportOptions {
  file?: string;
  idempotencyKey?: string;
}

export async function run(words: string[], options: RunOptions): Promise<void> {
  if (options.repo === false && (options.ref || options.push)) {
    throw new UsageError('--ref and --push need a repository. Leave them out, or --no-repo.');
  }
  const sources = await readSources(words, options.file);
  const checkout = await findCheckout();
  const own = options.project === undefined ? await findOwnProject() : undefined;
  const flags = { ...options, project: own?.name ?? options.project };
  const { tasks, faults } = plan(sources, flags, checkout);
  if (faults.length > 0)
    throw options.file ? batchError(faults) : new UsageError(faults.join('\n'));

  const session = await connect();
  if (own) await checkOwnProject(session.client, own);
  const checked = await check(session.client, tasks);
  if (checked.faults.length > 0) throw batchError(checked.faults);
  const repos = tasks.map(({ request }) => request.repo);
  if (checkout && repos.some((repo) => repo?.url === checkout.url && repo.ref === checkout.ref)) {
    await warnAbout(checkout, session);
  }

  const ids: string[] = [];
  for await (const task of sendAll(await senderFor(session, options), tasks, checked.ids)) {
    ids.push(task.id);
    if (!options.json && !options.quiet) note(`Sent "${oneLine(task.name)}": ${task.url}`);
    if (options.wait) continue;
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

async function findCheckout(): Promise<Checkout | undefined> {
  const git = gitIn(process.cwd());
  const url = await git.tryRun('rev-parse', '--show-toplevel');
  return url
    ? { url, ref: await git.tryRun('rev-parse', '--verify', '--quiet', 'HEAD') }
    : undefined;
}

async function warnAbout({ url, ref }: Checkout, session: ConnectedApi): Promise<void> {
  if (!ref) throw new UserError(`${url} has no commit to start from. Make one, or pass --no-repo.`);
  if (await gitIn(url).tryRun('--no-optional-locks', 'status', '--porcelain')) {
    note(
      `Warning: the agent starts from commit ${ref.slice(0, 7)}, without your uncommitted changes.`,
    );
  }
  if (!isOnThisMachine(session.url)) {
    note(`Warning: the runners must be able to read ${url}. If they cannot, pass --repo URL.`);
  }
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

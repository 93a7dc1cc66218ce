// `debrief take`: a person goes on with a task, in its agent's own CLI.
import { mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { createInterface } from 'node:readline/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Cli, isCli } from '@debrief/runner/agents/adapter';
import { INSTALL_CONVERSATION } from '@debrief/runner/agents/take-over';
import { ApiError, type Client, type Task } from '@debrief/shared/client';
import { UserError } from '@debrief/shared/util';
import { execa } from 'execa';
import which from 'which';
import { checkOutWork, type CheckedOut, currentRepository } from '../client/checkout.ts';
import { openTask } from '../client/ids.ts';
import { note } from '../terminal.ts';
import { howToHandBack } from './hand-back.ts';

const POLL_MS = 300;
const NOT_AT_REST: Task['state'][] = ['pending', 'queued', 'running', 'awaiting_answer'];

const SANDBOX_WARNING = `This task ran in a sandbox. Taking it puts its files and its conversation outside one:
hooks, scripts and instructions that the agent wrote can then run as you. \`debrief diff\` shows them.`;

export async function take(prefix: string, { yes }: { yes?: boolean }): Promise<void> {
  const { client, task: found } = await openTask(prefix);
  const warned = await isSandboxed(client, found);
  if (warned) await confirm(yes);
  // Before the task is stopped, so that a command in the wrong folder costs it nothing.
  if (found.repo) await currentRepository(found);
  const task = await stop(client, found);
  // A runner may have claimed it just before it was stopped.
  if (!warned && (await isSandboxed(client, task))) await confirm(yes);
  const work = await checkOutWork(client, task, { evenIfUnchanged: true });
  note(`${work.folder} is now on ${work.branch}.`);
  if (found.question) note(`It had asked: ${found.question.content}`);

  const scratch = await mkdtemp(join(tmpdir(), 'debrief-'));
  try {
    await openAgent(client, task, work, scratch);
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
  note(await howToHandBack(task, work));
}

/** A runner with DEBRIEF_SANDBOX=always sandboxes a task that asks for none. */
async function isSandboxed(client: Client, { id, sandbox }: Task): Promise<boolean> {
  return Boolean(sandbox) || (await client.listRuns(id)).data.some((run) => run.sandboxed);
}

async function confirm(yes: boolean | undefined): Promise<void> {
  note(SANDBOX_WARNING);
  if (yes) return;
  if (!process.stdin.isTTY) throw new UserError('It was not taken. Pass --yes to go on.');
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const answer = await terminal.question('Take it? [y/N] ').catch(() => '');
  terminal.close();
  if (!/^y(es)?$/i.test(answer.trim())) throw new UserError('It was not taken.');
}

/**
 * A task that is blocked in the queue is cancelled too, or it would start under the person's hands
 * when its rate limit ends. So is one that awaits an answer, which would refuse their `say`.
 * A merge that waits for its turn is called off, or it would land without their commits.
 */
async function stop(client: Client, found: Task): Promise<Task> {
  let task = found;
  const merging = task.landing?.state === 'merging';
  if (task.status === 'working' || NOT_AT_REST.includes(task.state) || merging) {
    task = await client.cancel(task.id, { reason: 'Taken over with `debrief take`.' });
  }
  if (task.runner) note(`Waiting for ${task.runner} to stop the agent and save its work…`);
  while (task.runner) {
    await sleep(POLL_MS);
    task = await client.getTask(task.id);
  }
  return task;
}

async function openAgent(
  client: Client,
  task: Task,
  work: CheckedOut,
  scratch: string,
): Promise<void> {
  const saved = await downloadConversation(client, task.id, scratch);
  const cli = saved?.agent ?? task.agent.type;
  if (!isCli(cli)) return note(`The agent ${cli} has no CLI that Debrief can open.`);
  if (!(await which(cli, { nothrow: true }))) {
    return note(
      `${cli} is not on PATH. To get the conversation, install it and take the task again.`,
    );
  }
  const cwd = join(work.folder, task.repo?.dir ?? '.');
  const env = {
    ...process.env,
    DEBRIEF_ATTACHMENTS: await downloadAttachments(client, task.id, scratch),
  };
  const args = saved ? await INSTALL_CONVERSATION[cli](saved, { cwd, env }) : [];
  await runInTerminal(cli, args, { cwd, env });
}

async function downloadConversation(
  client: Client,
  id: string,
  scratch: string,
): Promise<{ agent: string; sessionId: string; path: string } | undefined> {
  try {
    const { body, headers } = await client.getConversation(id);
    const path = join(scratch, 'conversation.jsonl');
    await writeFile(path, body ?? '');
    // A sandboxed agent chose this id, and it becomes part of a file's name.
    const sessionId = (headers.get('session-id') ?? '').replace(/[^\w-]/g, '');
    return { agent: headers.get('agent-type') ?? '', sessionId, path };
  } catch (error) {
    if (!(error instanceof ApiError) || ![403, 404].includes(error.problem.status)) throw error;
    note(`Going on without its conversation. ${error.message}`);
    return undefined;
  }
}

async function downloadAttachments(client: Client, id: string, scratch: string): Promise<string> {
  const folder = join(scratch, 'attachments');
  await mkdir(folder);
  for (const file of (await client.listAttachments(id)).data) {
    const { body } = await client.getAttachment(id, file.id);
    await writeFile(join(folder, basename(file.name)), body ?? '');
  }
  return folder;
}

async function runInTerminal(
  cli: Cli,
  args: string[],
  options: { cwd: string; env: NodeJS.ProcessEnv },
): Promise<void> {
  // Ctrl-C is meant for the CLI, which may go on running after it.
  process.on('SIGINT', () => {});
  const { exitCode } = await execa(cli, args, { ...options, stdio: 'inherit', reject: false });
  process.exitCode = exitCode === 0 ? 0 : 1;
}

import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Client, TaskRow } from '@debrief/shared/client';
import { commandLine } from '../command-line.ts';
import { describeOutcome, describeQuestion } from '../client/render.ts';
import { gitIn } from '../git.ts';
import { paint } from '../terminal.ts';

const DEMO_TAG = 'demo';
const README = "Debrief's demo merges its work into this repository. You can delete it.\n";

/** Walks a new user through one task: its question, the line that answers it, and its merge into `repo`. */
export async function presentDemo(
  client: Client,
  repo: string,
  signal: AbortSignal,
): Promise<void> {
  const demo = await findDemo(client, repo);
  if (!demo) return;

  let asked: string | undefined;
  for await (const event of client.taskEvents(demo.id, { signal })) {
    if (event.event !== 'task' || event.data.status === 'working') continue;
    const { id, question, landing } = event.data;
    if (!question && landing?.state === 'merging') continue;
    if (!question) {
      console.log(`\n${describeOutcome(event.data)}`);
      if (landing?.state === 'merged') {
        console.log(`\nIt passed its check, and was merged: see ${join(repo, 'greeting.txt')}`);
      }
      console.log(
        `\nNow give an agent real work:\n  ${commandLine('run', 'Fix the failing test', '--wait')}`,
      );
      return;
    }
    if (question.id === asked) continue;
    asked = question.id;
    const answer = question.items[0]?.options[0]?.label ?? 'Yes';
    console.log(`\nThe demo agent, which is scripted, asks:\n${describeQuestion(question)}`);
    console.log('\nAnswer on the page, or paste this into another terminal:');
    console.log(`  ${paint('cyan', commandLine('answer', id, answer))}`);
  }
}

/** A new demo in an empty store; otherwise the one that an earlier start left unfinished. */
async function findDemo(client: Client, repo: string): Promise<TaskRow | undefined> {
  if ((await client.listTasks({ limit: 1 })).data.length === 0) {
    await createRepository(repo);
    return client.createTask({
      name: 'Demo: write a greeting',
      instructions: 'Write a greeting to a file. Ask me first how it should read.',
      agent: { type: 'demo' },
      repo: { url: repo },
      verify: 'test -s greeting.txt',
      auto_merge: true,
      tags: [DEMO_TAG],
    });
  }
  const { data } = await client.listTasks({ tag: DEMO_TAG });
  return data.find(
    (task) =>
      task.agent.type === 'demo' &&
      (task.status === 'working' || task.question || task.landing?.state === 'merging'),
  );
}

/** The user's own git settings, such as a hook or a signing key, must not stop or prompt a first start. */
async function createRepository(folder: string): Promise<void> {
  await mkdir(folder, { recursive: true });
  await writeFile(join(folder, 'README.md'), README);
  const git = gitIn(folder);
  const settings = [
    'user.name=Debrief',
    'user.email=debrief@localhost',
    'core.hooksPath=/dev/null',
  ];
  await git.run('init', '--quiet', '--initial-branch=main');
  // An earlier store's demo may have left its greeting, and the agent would then change nothing.
  await git.run('rm', '--quiet', '--force', '--ignore-unmatch', 'greeting.txt');
  await git.run('add', '--force', 'README.md');
  const commit = [
    'commit',
    '--quiet',
    '--allow-empty',
    '--no-gpg-sign',
    '--message',
    'Start the demo',
  ];
  await git.run(...settings.flatMap((setting) => ['-c', setting]), ...commit);
}

import type { Client, TaskRow } from '@debrief/shared/client';
import { commandLine } from '../command-line.ts';
import { describeOutcome, describeQuestion } from '../client/render.ts';
import { paint } from '../terminal.ts';

const DEMO_TAG = 'demo';

/** Walks a new user through one task: its question, the line that answers it, and its summary. */
export async function presentDemo(client: Client, signal: AbortSignal): Promise<void> {
  const demo = await findDemo(client);
  if (!demo) return;

  let asked: string | undefined;
  for await (const event of client.taskEvents(demo.id, { signal })) {
    if (event.event !== 'task' || event.data.status === 'working') continue;
    const { id, question } = event.data;
    if (!question) {
      console.log(`\n${describeOutcome(event.data)}`);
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
async function findDemo(client: Client): Promise<TaskRow | undefined> {
  if ((await client.listTasks({ limit: 1 })).data.length === 0) {
    return client.createTask({
      name: 'Demo: write a greeting',
      instructions: 'Write a greeting to a file. Ask me first how it should read.',
      agent: { type: 'demo' },
      tags: [DEMO_TAG],
    });
  }
  const { data } = await client.listTasks({ tag: DEMO_TAG });
  return data.find(
    (task) => task.agent.type === 'demo' && (task.status === 'working' || task.question),
  );
}

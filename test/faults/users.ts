// People who post tasks and answer questions all through the faults, and remember what was accepted.
import { setMaxListeners } from 'node:events';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  ApiError,
  type Client,
  type CreateTask,
  createClient,
  type TaskStreamEvent,
} from '@debrief/shared/client';
import { TOKEN } from '../support/cluster.ts';
import { ask, shellTask } from '../support/shell-agent.ts';
import { until } from '../support/wait.ts';
import type { Random } from './random.ts';

export const LINES_PER_RUN = 8;

export interface Posted {
  id: string;
  asks: boolean;
  /** The answers that an API said it had taken. */
  accepted: string[];
  /** What a follower saw live, where there was one. */
  followed?: TaskStreamEvent[];
}

/** Each run takes its task's lock, which its children share, so two at once leave a mark. */
function script(dir: string, asks: boolean, pause: number): string {
  return [
    `exec 9> ${dir}/lock-$DEBRIEF_TASK_ID`,
    `flock -n 9 || echo $DEBRIEF_TASK_ID >> ${dir}/overlaps`,
    `setsid sleep 600 > /dev/null 2>&1 & echo $$ $! >> ${dir}/pids`,
    `for i in $(seq ${LINES_PER_RUN}); do echo "run $DEBRIEF_RUN line $i"; sleep ${pause}; done`,
    `answer=$(grep -o 'reply-[a-z][a-z]*' <<< "$REST")`,
    asks ? `[ -n "$answer" ] || { ${ask('Which way?')}; }` : '',
    'echo $DEBRIEF_RUN > result',
    `printf 'Outcome: finished\\n## Summary\\nRun %s got [%s].\\n' $DEBRIEF_RUN "$answer"`,
  ].join('\n');
}

export function createUsers(urls: string[], dir: string, repo: string, random: Random) {
  const clients = urls.map((url) => createClient({ url, token: TOKEN }));
  const posted: Posted[] = [];
  const leaving = new AbortController();
  setMaxListeners(0, leaving.signal);
  let turn = 0;

  /** Tries the APIs in turn until one replies for certain. A refusal comes back as a value. */
  const persist = <T>(call: (client: Client) => Promise<T>) =>
    until('an API to reply', () => {
      turn += 1;
      return call(clients[turn % clients.length]!).catch((error: unknown) => {
        if (error instanceof ApiError && error.problem.status < 500) return error;
        throw error;
      });
    });

  async function answerWhenAsked(task: Posted) {
    let question: string | undefined;
    while (!question && !leaving.signal.aborted) {
      const seen = await persist((client) => client.getTask(task.id, { wait: 30 }));
      if (seen instanceof ApiError) throw seen;
      question = seen.question?.id;
      // The reply is not held while a parent's question blocks the task.
      if (!question) await sleep(500);
    }
    // Two people answer at once.
    const race = ['reply-left', 'reply-right'].map(async (answer) => {
      const reply = await persist((client) =>
        client.answer(task.id, { answer, question_id: question }),
      );
      if (!(reply instanceof ApiError)) task.accepted.push(answer);
    });
    await Promise.all(race);
  }

  async function follow(id: string, seen: TaskStreamEvent[], client: Client) {
    for await (const event of client.taskEvents(id, { signal: leaving.signal })) {
      if (event.event !== 'task') seen.push(event);
      else if (event.data.status === 'done') return;
    }
  }

  const errands: Promise<void>[] = [];
  let count = 0;
  async function post(parent?: string) {
    count += 1;
    const idempotencyKey = `task-${count}`;
    const [asks, inRepo, followed] = [
      random.below(3) === 0,
      random.below(8) === 0,
      random.below(5) === 0,
    ];
    const body: CreateTask = {
      ...shellTask(script(dir, asks, [0.01, 0.05, 0.3][random.below(3)]!)),
      max_attempts: 100,
      ...(inRepo && { repo: { url: repo, push: true } }),
      ...(parent && { depends_on: [parent] }),
    };
    const created = await persist((client) => client.createTask(body, { idempotencyKey }));
    if (created instanceof ApiError) throw created;
    const task: Posted = { id: created.id, asks, accepted: [], ...(followed && { followed: [] }) };
    posted.push(task);
    if (asks) errands.push(answerWhenAsked(task));
    if (task.followed)
      errands.push(follow(task.id, task.followed, clients[posted.length % clients.length]!));
    return task.id;
  }

  return {
    posted,
    files: { overlaps: join(dir, 'overlaps'), pids: join(dir, 'pids') },
    /** The last of a batch depends on the first. */
    async postBatch(size: number) {
      const [first] = await Promise.all(Array.from({ length: size - 1 }, () => post()));
      await post(first);
    },
    finished: () => Promise.all(errands),
    leave: () => leaving.abort(),
  };
}

// While a batch is being sent, a file under DEBRIEF_HOME lists the tasks that it has made. So the
// same command can be run again after a failure, and once it has succeeded it makes new tasks.
import { createHash } from 'node:crypto';
import { appendFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { ApiError, type Client, type CreateTask, type Task } from '@debrief/shared/client';
import { newSecret, readIfPresent, writePrivate } from '../home.ts';

export interface Sender {
  /** `identity` is the same whenever the same entry is sent. */
  send(request: CreateTask, identity: string): Promise<{ task: Task; earlier?: boolean }>;
  finish?(): Promise<void>;
}

export async function senderWithReceipts(
  client: Client,
  home: string,
  batch: string,
): Promise<Sender> {
  const file = join(home, 'batches', digest(batch));
  const [kept, ...lines] = (await readIfPresent(file))?.split('\n') ?? [];
  const attempt = kept || newSecret();
  if (!kept) await writePrivate(file, attempt);
  const receipts = new Map(lines.map((line) => line.split(' ')).map(([entry, id]) => [entry, id]));

  return {
    async send(request, identity) {
      const entry = digest(identity);
      const earlier = await findTask(client, receipts.get(entry));
      if (earlier) return { task: earlier, earlier: true };
      // This covers the one request whose reply was lost, and so left no receipt.
      const idempotencyKey = digest(attempt + entry + JSON.stringify(request));
      const task = await client.createTask(request, { idempotencyKey });
      await appendFile(file, `\n${entry} ${task.id}`);
      return { task };
    },
    finish: () => rm(file, { force: true }),
  };
}

async function findTask(client: Client, id: string | undefined): Promise<Task | undefined> {
  try {
    return id ? await client.getTask(id) : undefined;
  } catch (error) {
    if (error instanceof ApiError && error.problem.status === 404) return undefined;
    throw error;
  }
}

function digest(text: string): string {
  return createHash('sha256').update(text).digest('hex');
}

import { randomBytes } from 'node:crypto';
import type { Cluster } from '../support/cluster.ts';
import { ask, shellTask } from '../support/shell-agent.ts';
import { until } from '../support/wait.ts';
import { runToEnd } from './measure.ts';

/** Copies a task that really ran, since running 100,000 would take most of an hour. */
export async function seed({ db }: Cluster, templateId: string, count: number): Promise<string[]> {
  const tasks = db.collection<{ _id: string }>('tasks');
  const template = await until('the task to be summed up', () =>
    tasks.findOne({ _id: templateId, judging: { $exists: false } }),
  );
  const copies = Array.from({ length: count }, (_, i) => {
    const id = randomBytes(8).toString('hex');
    const time = new Date(Date.now() - 86_400_000 - i * 1000).toISOString();
    const own = { name: `Mend case${i}`, tags: [`team-${i % 20}`], created_by: `bot-${i % 5}` };
    return {
      ...template,
      ...own,
      _id: id,
      id,
      created_at: time,
      updated_at: time,
      position: `${time}/${id}`,
    };
  });
  for (let from = 0; from < count; from += 5000)
    await tasks.insertMany(copies.slice(from, from + 5000));
  // The disk would otherwise still be catching up during the measurement.
  await db.admin().command({ fsync: 1 });
  return copies.map(({ id }) => id);
}

export const askingTask = (cluster: Cluster) =>
  runToEnd(cluster, shellTask(ask('Which?')), 'awaiting_answer');

import type { Backend } from '../service/backend.ts';
import type { Job } from './jobs.ts';

/** Sends those that Redis lacks, and counts them. Looking first is far cheaper than sending all. */
export async function resendMissing({ redis, queues }: Backend, jobs: Job[]): Promise<number> {
  const keys = jobs.map(({ queue, id }) => queues.get(queue).toKey(id));
  if (keys.length === 0 || (await redis.exists(keys)) === keys.length) return 0;

  const present = await Promise.all(keys.map((key) => redis.exists(key)));
  const missing = jobs.filter((_, index) => !present[index]);
  await Promise.all(missing.map((job) => queues.add(job)));
  return missing.length;
}

import { explainRefusal, jobsOwed, resendMissing } from '@debrief/shared/queue';
import type { Backend } from '@debrief/shared/service';
import type { TaskOutline } from '@debrief/shared/task';
import { messageOf } from '@debrief/shared/util';

/** It never fails: while Redis is away, the rest of a pass still has work to do. */
export async function resendJobs(backend: Backend, tasks: TaskOutline[]): Promise<void> {
  const { redis, log } = backend;
  if (redis.status !== 'ready') return;
  try {
    const jobs = await resendMissing(backend, tasks.flatMap(jobsOwed));
    if (jobs > 0) log.info({ jobs }, 'sent jobs that Redis lacked');
  } catch (error) {
    const cause = explainRefusal(error) ?? messageOf(error);
    log.warn({ cause }, 'the sweep is waiting for Redis');
  }
}

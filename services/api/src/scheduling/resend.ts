import {
  explainRefusal,
  type Job,
  jobsOwed,
  resendMissing,
  SUMMARIES_QUEUE,
} from '@debrief/shared/queue';
import type { Backend } from '@debrief/shared/service';
import { listLimits } from '@debrief/shared/store';
import type { TaskOutline } from '@debrief/shared/task';
import { messageOf } from '@debrief/shared/util';

/** It leaves the runs of projects with limits to project-limits.ts, which sends them in turn. */
export async function resendJobs(backend: Backend, tasks: TaskOutline[]): Promise<void> {
  const projects = tasks.flatMap(({ project }) => project ?? []);
  const limited = projects.length > 0 ? await listLimits(backend.store, projects) : [];
  const jobs = tasks.flatMap((task) => {
    const waitsItsTurn = limited.some(({ name }) => name === task.project);
    return jobsOwed(task).filter(({ queue }) => !waitsItsTurn || queue === SUMMARIES_QUEUE);
  });
  const sent = await sendMissing(backend, jobs);
  if (sent > 0) backend.log.info({ jobs: sent }, 'sent jobs that Redis lacked');
}

/** Returns how many it sent. It never fails: while Redis is away, the rest of a pass still has work to do. */
export async function sendMissing(backend: Backend, jobs: Job[]): Promise<number> {
  const { store, redis, log } = backend;
  const now = store.now().toISOString();
  const isEarly = ({ due }: Job): boolean => due !== undefined && due > now;
  // A job that is not yet due waits in a timer of the process that made it. That process may have
  // died, so this one sets a timer too.
  for (const job of jobs.filter(isEarly)) backend.send(job);
  if (redis.status !== 'ready') return 0;
  try {
    return await resendMissing(
      backend,
      jobs.filter((job) => !isEarly(job)),
    );
  } catch (error) {
    const cause = explainRefusal(error) ?? messageOf(error);
    log.warn({ cause }, 'the sweep is waiting for Redis');
    return 0;
  }
}

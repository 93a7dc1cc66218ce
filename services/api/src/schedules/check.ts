// A schedule's faults are found when it is stored, and not at three in the morning.
import type { Project, Schedule } from '@debrief/shared/project';
import type { Api } from '../api.ts';
import type { Caller } from '../auth/caller.ts';
import { type FieldError, invalid, ProblemError } from '../http/problem.ts';
import { prepareTask } from '../tasks/create.ts';
import { findTimingFault } from './cron.ts';

/** Only an admin can store a schedule. No token's name holds a colon. */
export function callerOfSchedule(name: string): Caller {
  return { name: `schedule:${name}`, role: 'admin', scope: 'all', hash: '' };
}

export async function checkSchedules(api: Api, project: Project): Promise<void> {
  for (const [index, schedule] of (project.schedules ?? []).entries()) {
    const fault = findOwnFault(project, schedule);
    const faults = fault ? [fault] : await findTaskFaults(api, project, schedule);
    if (faults.length === 0) continue;
    throw invalid(
      faults.map(({ field, message }) => ({ field: `schedules.${index}.${field}`, message })),
    );
  }
}

function findOwnFault(
  { name, schedules = [] }: Project,
  schedule: Schedule,
): FieldError | undefined {
  if (schedules.find((other) => other.name === schedule.name) !== schedule) {
    return {
      field: 'name',
      message: `${schedule.name} is the name of an earlier schedule. Give each its own`,
    };
  }
  if ((schedule.task.project ?? name) !== name) {
    return { field: 'task.project', message: `must be ${name}, or be left out` };
  }
  return findTimingFault(schedule);
}

async function findTaskFaults(
  api: Api,
  project: Project,
  { name, task }: Schedule,
): Promise<FieldError[]> {
  try {
    await prepareTask(
      api,
      { ...task, project: project.name },
      { caller: callerOfSchedule(name), project },
    );
    return [];
  } catch (error) {
    if (!(error instanceof ProblemError) || !error.problem.errors) throw error;
    return error.problem.errors.map(({ field, message }) => ({ field: `task.${field}`, message }));
  }
}

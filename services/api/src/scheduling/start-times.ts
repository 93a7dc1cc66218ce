// A task with `not_before` has no job until its time has come, by MongoDB's clock.
import { advance, type Backend, type Service } from '@debrief/shared/service';
import { findDue } from '@debrief/shared/store';
import { every } from '@debrief/shared/util';
import { logFailure } from '../log-failure.ts';
import { placeTasks } from './placing.ts';

const POLL_MS = 1000;

/** Every API process does this. If two find one task, one changes it. */
export function watchStartTimes(backend: Backend): Service {
  async function startDue(): Promise<void> {
    const due = await findDue(backend.store);
    for (const task of due) {
      const advanced = await advance(backend, task, { type: 'time_came' });
      if (advanced) await placeTasks(backend, [advanced.task]);
    }
    if (due.length > 0) loop.nudge();
  }
  const loop = every(POLL_MS, startDue, logFailure(backend.log, 'the check of start times'));
  return loop;
}

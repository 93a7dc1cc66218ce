// The forge's checks on a pull request's head. They change without the pull request changing, so
// they are read at each poll until they have finished.
import { cutText, firstLine } from '@debrief/shared/task';
import type { Check } from '../forge/forge.ts';
import type { Visit } from './visit.ts';

const SAID_BYTES = 4000;
const CHECKS_QUOTED = 10;

export interface Checks {
  failed: Check[];
  pending: Check[];
  count: number;
  /** The head is so new that more checks may yet appear. */
  early: boolean;
}

export async function readChecks(visit: Visit, head: string): Promise<Checks> {
  const checks = await visit.forge.checks(head);
  return {
    failed: checks.filter(({ state }) => state === 'failed'),
    pending: checks.filter(({ state }) => state === 'pending'),
    count: checks.length,
    early: visit.now() < (visit.notes.head_since ?? 0) + visit.context.graceMs,
  };
}

/** Hands a failure back to the agent. A task that waits on a check is done again once it passes. */
export async function watchChecks(visit: Visit): Promise<void> {
  const { task, notes } = visit;
  const held = task.state_reason === 'checks';
  // A pin overrides checks too. A merge that waits for its turn reads them when that comes.
  const concerned =
    task.git?.pushed && !task.pin && !task.merge && (held || task.status === 'done');
  if (!notes.head || !concerned) return visit.note({ waiting_since: undefined });

  const { failed, pending, count, early } = await readChecks(visit, notes.head);
  if (failed.length > 0 && !held) await reportFailure(visit, failed);
  // Just after a person's push, the new head has no checks yet. That is no pass.
  else if (held && failed.length + pending.length === 0 && (count > 0 || !early))
    await visit.decide({ type: 'checks_passed' });
  // One that failed may be run again.
  const unfinished = early || failed.length + pending.length > 0;
  if (!unfinished || (await hasWaitedTooLong(visit)))
    await visit.note({ waiting_since: undefined });
}

/** Starts the clock, if it is not running. */
export async function hasWaitedTooLong(visit: Visit): Promise<boolean> {
  const { waiting_since = visit.now() } = visit.notes;
  await visit.note({ waiting_since });
  return visit.now() > waiting_since + visit.context.checksMs;
}

export function reportFailure(visit: Visit, failed: Check[]): Promise<void> {
  const checks = failed.slice(0, CHECKS_QUOTED).map(({ name, said = '' }) => ({
    name: firstLine(name),
    output: cutText(said, SAID_BYTES, '…'),
  }));
  return visit.decide({ type: 'checks_failed', checks });
}

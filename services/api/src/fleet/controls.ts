import { setTimeout as sleep } from 'node:timers/promises';
import type { Pause, Runner } from '@debrief/shared/fleet';
import {
  deleteDrain,
  deletePause,
  listLiveRunners,
  setDrain,
  setPause,
} from '@debrief/shared/store';
import type { Api } from '../api.ts';
import { audit } from '../http/audit.ts';
import { type Call, untilHangUp } from '../http/endpoint.ts';
import { ProblemError } from '../http/problem.ts';
import { describeRunners } from './runners.ts';

/** A runner that missed the wake-up learns of a drain at its next heartbeat, 7.5 s by default. */
const CONFIRM_MS = 10_000;
const CONFIRM_POLL_MS = 50;

type Operator = Pick<Call, 'api' | 'caller'>;

export async function pauseFleet(call: Operator, reason?: string): Promise<Pause> {
  const pause = await setPause(call.api.backend.store, call.caller.name, reason);
  announce(call, 'paused', { reason });
  return pause;
}

export async function resumeFleet(call: Operator): Promise<void> {
  await deletePause(call.api.backend.store);
  announce(call, 'resumed');
}

/**
 * Waits until the runner confirms. It may be in the middle of a claim, and an operator who saw no
 * task in the reply would then restart it under a run that had just begun.
 */
export async function drainRunner(call: Call, name: string): Promise<Runner> {
  const { api, caller } = call;
  const { store } = api.backend;
  if (!(await findRunner(api, name))) throw noSuchRunner(name);
  const { at } = await setDrain(store, name, caller.name);
  announce(call, 'drained a runner', { runner: name });
  api.backend.wake('drain', { runner: name });

  const waiting = untilHangUp(call, CONFIRM_MS);
  // Just after a resume, its heartbeat may still confirm the drain before this one.
  const unconfirmed = async (): Promise<boolean> =>
    (await listLiveRunners(store)).some(
      (runner) => runner.name === name && runner.drained_at !== at,
    );
  while (!waiting.aborted && (await unconfirmed())) await sleep(CONFIRM_POLL_MS);

  const runner = await findRunner(api, name);
  if (!runner) throw noSuchRunner(name);
  return runner;
}

export async function resumeRunner(
  call: Operator,
  name: string,
): Promise<Pick<Runner, 'name' | 'draining'>> {
  const { api } = call;
  const wasDrained = await deleteDrain(api.backend.store, name);
  const runner = await findRunner(api, name);
  if (!runner && !wasDrained) throw noSuchRunner(name);
  announce(call, 'resumed a runner', { runner: name });
  api.backend.wake('drain', { runner: name });
  return { name, draining: runner?.draining ?? false };
}

/** This process is told directly too, so that the caller's next task gets the right reason. */
function announce(call: Operator, change: string, fields?: Record<string, unknown>): void {
  audit(call, change, fields);
  call.api.scheduler.fleetChanged();
  call.api.backend.wake('fleet', {});
}

async function findRunner({ backend }: Api, name: string): Promise<Runner | undefined> {
  return (await describeRunners(backend.store)).find((runner) => runner.name === name);
}

function noSuchRunner(name: string): ProblemError {
  const detail = `No live runner is called ${name}. \`debrief runners\` lists them.`;
  return new ProblemError('not_found', detail);
}

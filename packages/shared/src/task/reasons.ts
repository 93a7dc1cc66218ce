import { z } from 'zod';

type Handling = 'retry' | 'hold' | 'requeue' | 'fail' | 'explain';

/** What becomes of a task for each reason. `explain` reasons only say why it is where it is. */
const HANDLING = {
  runner_lost: 'retry',
  stalled: 'retry',
  api_error: 'retry',
  workspace: 'retry',

  rate_limit: 'hold',
  auth: 'hold',
  billing: 'hold',

  // None of these is the task's fault, so they spend no attempt.
  shutdown: 'requeue',
  store_outage: 'requeue',
  session_missing: 'requeue',
  runner_disk: 'requeue',
  daily_budget: 'requeue',

  budget: 'fail',
  max_turns: 'fail',
  prompt_too_long: 'fail',
  timeout: 'fail',
  setup: 'fail',
  output_limit: 'fail',
  checkpoint_limit: 'fail',
  interactions_limit: 'fail',
  interrupted: 'fail',
  agent_error: 'fail',

  cancelled: 'explain',
  verify: 'explain',
  push: 'explain',
  merge: 'explain',
  checks: 'explain',
  protected: 'explain',
  review: 'explain',
  verdict: 'explain',
  unsaved: 'explain',
  result: 'explain',
  no_runner: 'explain',
  no_summarizer: 'explain',
  paused: 'explain',
  queue_unavailable: 'explain',
  dependency: 'explain',
  scheduled: 'explain',
  max_running: 'explain',
} as const satisfies Record<string, Handling>;

export type Reason = keyof typeof HANDLING;
export const reasonSchema = z.enum(Object.keys(HANDLING) as Reason[]).meta({ id: 'Reason' });

export const holdReasonSchema = z.enum(['rate_limit', 'auth', 'billing']);
export type HoldReason = z.infer<typeof holdReasonSchema>;

export function handlingOf(reason: Reason): Handling {
  return HANDLING[reason];
}

export function isHoldReason(reason: Reason | undefined): reason is HoldReason {
  return reason !== undefined && HANDLING[reason] === 'hold';
}

const SECOND = 1000;
const MINUTE = 60 * SECOND;

/** The wait after a task's `faults`-th fault in a row. */
export function retryDelayMs(faults: number): number {
  return faults <= 1 ? 0 : Math.min(2 * SECOND * 2 ** (faults - 2), 5 * MINUTE);
}

/** The length of the `strikes`-th hold in a row, when the provider names no reset time. */
export function holdDurationMs(reason: HoldReason, strikes: number): number {
  return reason === 'rate_limit' ? Math.min(30 * SECOND * 2 ** (strikes - 1), 15 * MINUTE) : MINUTE;
}

/** The wait before the verdict model is asked again, after its `failures`-th failure in a row. */
export function modelRetryDelayMs(failures: number): number {
  return Math.min(5 * SECOND * 2 ** (failures - 1), 15 * MINUTE);
}

import type { Backend } from '@debrief/shared/service';
import type { Env } from '@debrief/shared/settings';
import type { Hold, RunRecord, TaskRecord } from '@debrief/shared/task';
import type { AgentAdapter } from './agents/adapter.ts';
import type { Watchdog } from './processes/watchdog.ts';
import type { RunnerSettings } from './settings.ts';
import type { Mirrors } from './workspace/mirrors.ts';

/** What the runs of one runner share. */
export interface Runner {
  id: string;
  settings: RunnerSettings;
  /** The runner's whole environment. A child gets only its allow-listed part. */
  env: Env;
  /** Holds workspaces and mirrors, and goes when the runner does. */
  folder: string;
  backend: Backend;
  watchdog: Watchdog;
  mirrors: Mirrors;
}

/** A run that has just been claimed. `task` is as the claim left it. */
export interface ClaimedRun {
  runner: Runner;
  adapter: AgentAdapter;
  task: TaskRecord;
  run: RunRecord;
  /** Where its workspace is to be. */
  folder: string;
  /** When the claim was sent, by `monotonicMs`. The lease began no earlier. */
  claimedAt: number;
  /** A hold that had run out, which this run puts to the test. */
  expiredHold?: Hold;
}

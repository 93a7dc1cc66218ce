import type { Backend } from '@debrief/shared/service';
import type { Env } from '@debrief/shared/settings';
import type { Offer } from '@debrief/shared/task';
import type { Watchdog } from './processes/watchdog.ts';
import type { SandboxMachine } from './sandbox/machine.ts';
import type { RunnerSettings } from './settings.ts';
import type { Disk } from './worker/disk.ts';
import type { KeptWorkspaces } from './worker/kept.ts';
import type { Mirrors } from './workspace/mirrors.ts';

/** What the runs of one runner share. */
export interface Runner {
  id: string;
  settings: RunnerSettings;
  /** The runner's whole environment. A child gets only its allow-listed part. */
  env: Env;
  /** Which tasks' needs it can meet. */
  offer: Offer;
  /** Holds workspaces and mirrors, and goes when the runner does. */
  folder: string;
  disk: Disk;
  /** Absent if this machine cannot make a sandbox. */
  sandboxes?: SandboxMachine;
  backend: Backend;
  watchdog: Watchdog;
  mirrors: Mirrors;
  kept: KeptWorkspaces;
}

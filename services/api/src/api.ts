import type { Scope } from '@debrief/shared/project';
import type { Backend } from '@debrief/shared/service';
import type { Loop } from '@debrief/shared/util';
import type { Stats } from '@debrief/shared/task';
import type { Revocations } from './auth/revocations.ts';
import type { Token } from './auth/tokens.ts';
import type { Cached } from './cache.ts';
import type { AgentCatalog } from './fleet/agents.ts';
import type { ChangeFeed } from './live/changes.ts';
import type { Follower } from './live/follow.ts';
import type { Watcher } from './live/watcher.ts';
import type { Scheduler } from './scheduling/scheduler.ts';

/** The parts of a running API that its routes work with. */
export interface Api {
  backend: Backend;
  /** The address in links, with no slash at its end. */
  publicUrl: string;
  /** Those of `DEBRIEF_TOKEN`. */
  tokens: Token[];
  revocations: Revocations;
  installationId: Cached<string>;
  /** Ends the requests that would otherwise stay open. */
  stopping: AbortSignal;
  agents: AgentCatalog;
  scheduler: Scheduler;
  queueSurvey: Loop;
  watcher: Watcher;
  follow: Follower;
  changes: ChangeFeed;
  webhooks?: Loop;
  readMetrics: () => Promise<string>;
  readStats: (scope: Scope) => Promise<Stats>;
}

import type { Backend, Service } from '@debrief/shared/service';
import type { ApiSettings } from '../settings.ts';
import { startPullRequests } from './pull-requests.ts';
import { startTurns } from './turns.ts';

/** The API's part in landing. All git work is the runners'. */
export interface Lander extends Service {
  taskChanged(id: string): void;
}

export function startLanding(backend: Backend, settings: ApiSettings, publicUrl: string): Lander {
  const { DEBRIEF_POLL_SECONDS: poll, DEBRIEF_LEASE_SECONDS: lease } = settings;
  const turns = startTurns(backend, Math.min(poll, lease / 3) * 1000);
  const pulls = startPullRequests(backend, settings, publicUrl);
  return {
    taskChanged(id) {
      turns.nudge();
      pulls.taskChanged(id);
    },
    async stop() {
      await Promise.all([turns.stop(), pulls.stop()]);
    },
  };
}

import { setMaxListeners } from 'node:events';
import { type Backend, connectBackend, createLogger, type Service } from '@debrief/shared/service';
import { type Env, parseSettings } from '@debrief/shared/settings';
import { listen } from '@debrief/shared/queue';
import { getInstallationId, setPause } from '@debrief/shared/store';
import type { Api } from './api.ts';
import { createApp } from './app.ts';
import { startRevocations } from './auth/revocations.ts';
import { cached, throttled } from './cache.ts';
import { startNotifications } from './delivery/notifications.ts';
import { startWebhooks } from './delivery/webhooks.ts';
import { createAgentCatalog } from './fleet/agents.ts';
import { startQueueSurvey } from './fleet/survey.ts';
import { openServer } from './http/server.ts';
import { type Lander, startLanding } from './landing/start.ts';
import { startChangeFeed } from './live/changes.ts';
import { createFollower } from './live/follow.ts';
import { startWatcher } from './live/watcher.ts';
import { readMetrics } from './metrics/read.ts';
import { startSchedules } from './schedules/ticks.ts';
import { startScheduler } from './scheduling/scheduler.ts';
import { type ApiSettings, apiSettings } from './settings.ts';
import { createStatsReader } from './tasks/stats.ts';
import { startLeaseExpiry } from './upkeep/leases.ts';
import { startRetention } from './upkeep/retention.ts';
import { startSearchIndex } from './upkeep/search-index.ts';
import { startSweep } from './upkeep/sweep.ts';

/** How long a request waits for MongoDB before it gets a 503. */
const PATIENCE_MS = 8000;
/** The id changes only when another database is restored in this one's place. */
const INSTALLATION_ID_MS = 60_000;

/** `url` is where it listens, whatever `DEBRIEF_URL` says. */
export async function start(env: Env, { paused = false } = {}): Promise<Service & { url: string }> {
  const settings = parseSettings(apiSettings, env);
  const log = createLogger('api', settings.DEBRIEF_LOG_LEVEL);
  const backend = await connectBackend(settings, log, PATIENCE_MS);
  const server = await openServer(settings).catch(async (error: unknown) => {
    await backend.close();
    throw error;
  });
  const { url } = server;

  // Before the sweep and the first request, either of which would send jobs to the runners.
  if (paused) await startPaused(backend);

  const stopping = new AbortController();
  setMaxListeners(0, stopping.signal);
  const api = assemble(backend, settings, settings.DEBRIEF_URL ?? url, stopping.signal);
  server.serve(createApp(api));

  const leaseMs = settings.DEBRIEF_LEASE_SECONDS * 1000;
  const lander = startLanding(backend, settings, api.publicUrl);
  const {
    DEBRIEF_NOTIFY_URL: channels,
    DEBRIEF_NOTIFY_ON: statuses,
    DEBRIEF_RETAIN_DAYS: days,
  } = settings;
  const background: (Service | undefined)[] = [
    api.scheduler,
    api.queueSurvey,
    api.watcher,
    api.changes,
    api.revocations,
    api.webhooks,
    lander,
    startLeaseExpiry(backend, leaseMs),
    startSweep(backend, leaseMs),
    startSearchIndex(backend),
    startSchedules(api),
    startNotifications(backend, { channels, statuses }, api.publicUrl),
    days ? startRetention(backend, days, leaseMs / 3) : undefined,
  ];
  const stopListening = await listenForWakeups(settings, api, lander);
  log.info({ url }, 'ready');

  return {
    url,
    async stop() {
      stopping.abort();
      stopListening();
      await Promise.all([server, ...background].map(async (part) => part?.stop()));
      await backend.close();
    },
  };
}

async function startPaused({ store, log }: Backend): Promise<void> {
  const { by, reason } = await setPause(store, 'debrief', 'started with --paused');
  log.info({ audit: true, by, reason }, 'paused');
}

function assemble(
  backend: Backend,
  settings: ApiSettings,
  publicUrl: string,
  stopping: AbortSignal,
): Api {
  const { store } = backend;
  const { DEBRIEF_WEBHOOK_URL: url, DEBRIEF_WEBHOOK_SECRET: secret } = settings;
  const watcher = startWatcher(backend);
  const agents = createAgentCatalog(store);
  const scheduler = startScheduler(backend, settings.DEBRIEF_LEASE_SECONDS * 1000);
  return {
    backend,
    publicUrl,
    tokens: settings.DEBRIEF_TOKEN,
    revocations: startRevocations(backend),
    installationId: cached(INSTALLATION_ID_MS, () => getInstallationId(store)),
    stopping,
    agents,
    scheduler,
    queueSurvey: startQueueSurvey(backend, agents, (settings.DEBRIEF_LEASE_SECONDS * 1000) / 3),
    watcher,
    follow: createFollower(store, watcher, scheduler, publicUrl),
    changes: startChangeFeed(backend, scheduler, publicUrl),
    webhooks: url && secret ? startWebhooks(backend, { url, secret }, publicUrl) : undefined,
    readMetrics: throttled(() => readMetrics(store, agents, { webhooks: Boolean(url) })),
    readStats: createStatsReader(store),
  };
}

function listenForWakeups(settings: ApiSettings, api: Api, lander: Lander): Promise<() => void> {
  const { backend, agents, scheduler, watcher, changes, webhooks } = api;
  return listen(settings.REDIS_URL, backend.log, {
    changed({ task, state, status, status_changed, landing }) {
      watcher.taskChanged(task, status);
      changes.taskChanged(task);
      scheduler.taskChanged(task, state);
      if (landing) lander.taskChanged(task);
      if (!status_changed) return;
      scheduler.statusChanged(task);
      webhooks?.nudge();
    },
    deleted({ task }) {
      watcher.taskChanged(task);
      changes.taskChanged(task);
    },
    output: ({ task }) => watcher.outputStored(task),
    revoked: () => api.revocations.check(),
    fleet() {
      agents.fleetChanged();
      scheduler.fleetChanged();
    },
  });
}

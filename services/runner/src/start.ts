import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { atMost, connectBackend, createLogger, type Service } from '@debrief/shared/service';
import { type Env, parseSettings } from '@debrief/shared/settings';
import { connectWorkers, listen } from '@debrief/shared/queue';
import { getStatuses } from '@debrief/shared/store';
import { MB } from '@debrief/shared/task';
import { every } from '@debrief/shared/util';
import { loadAgents } from './agents/registry.ts';
import { watchTargets } from './landing/watch.ts';
import { Watchdog } from './processes/watchdog.ts';
import { Halt } from './run/halt.ts';
import type { Runner } from './runner.ts';
import { prepareSandboxes } from './sandbox/machine.ts';
import { runnerSettings } from './settings.ts';
import { ActiveRuns } from './worker/active-runs.ts';
import { Disk } from './worker/disk.ts';
import { Intake } from './worker/intake.ts';
import { KeptWorkspaces } from './worker/kept.ts';
import { SAVE_MS } from './worker/lease.ts';
import { joinFleet } from './worker/presence.ts';
import { workQueues } from './worker/queues.ts';
import { createRunnerFolder } from './workspace/folders.ts';
import { Mirrors } from './workspace/mirrors.ts';

/** Time to store a saved run's result. After that, the API requeues the task when its lease ends. */
const RECORD_MS = 10_000;
const REDIS_GOODBYE_MS = 1000;
/** How long a runner takes no work after its disk has failed a run. */
const DISK_REST_LEASES = 2;
const KEPT_RESERVE_BYTES = 1024 * MB;
const KEPT_SWEEP_MS = 5000;

export async function start(env: Env): Promise<Service> {
  const settings = parseSettings(runnerSettings, env);
  const log = createLogger('runner', settings.DEBRIEF_LOG_LEVEL, {
    runner: settings.DEBRIEF_RUNNER_NAME,
  });
  const adapters = await loadAgents({ path: env.PATH, agentsFile: settings.DEBRIEF_AGENTS_FILE });
  const sandboxes = await prepareSandboxes(settings, env);
  // Writes are retried for as long as MongoDB is away, since giving up would lose a run's result.
  const backend = await connectBackend(settings, log, Number.POSITIVE_INFINITY);
  const id = randomUUID();
  const folder = await createRunnerFolder(settings.DEBRIEF_HOME, id);
  const watchdog = new Watchdog(folder, log);
  const kept = new KeptWorkspaces(
    join(folder, 'kept'),
    { budgetBytes: settings.DEBRIEF_KEPT_WORKSPACES_MB * MB, reserveBytes: KEPT_RESERVE_BYTES },
    env,
    log,
  );
  const runner: Runner = {
    id,
    settings,
    env,
    offer: {
      labels: settings.DEBRIEF_LABELS,
      variables: Object.keys(env).filter((name) => env[name]),
      sandbox: sandboxes !== undefined,
    },
    sandboxes,
    folder,
    disk: new Disk(folder, DISK_REST_LEASES * settings.DEBRIEF_LEASE_SECONDS * 1000, log),
    backend,
    watchdog,
    mirrors: new Mirrors(join(folder, 'mirrors')),
    kept,
  };

  const runs = new ActiveRuns();
  const intake = new Intake(runner, runs);
  const membership = await joinFleet(runner, adapters, intake);
  const stopListening = await listen(settings.REDIS_URL, log, {
    stop: ({ task }) => runs.recheck(task),
    fleet: () => intake.obstaclesChanged(),
    drain({ runner: name }) {
      if (name === settings.DEBRIEF_RUNNER_NAME) membership.refresh();
    },
  });
  const connection = await connectWorkers(settings, log);
  const closeQueues = workQueues(runner, adapters, intake, connection);
  const targets = watchTargets(runner);
  // A quota fills up without the disk running short.
  runner.disk.on('changed', () => void kept.clear());
  const sweeps = every(
    KEPT_SWEEP_MS,
    () => kept.sweep((tasks) => getStatuses(backend.store, tasks)),
    (err) => log.warn({ err }, 'cannot sweep the kept workspaces'),
  );
  log.info({ agents: adapters.map(({ type }) => type) }, 'ready');

  return {
    async stop() {
      const workersClosed = closeQueues();
      const targetsStopped = targets.stop();
      // A sweep waits for as long as MongoDB is away, and nothing depends on its end.
      void sweeps.stop();
      const runsEnded = intake.close();
      membership.refresh();
      log.info('draining');
      await atMost(settings.DEBRIEF_DRAIN_SECONDS * 1000, runsEnded);
      runs.haltAll(
        new Halt(
          'incomplete',
          'shutdown',
          'The runner was shut down. Any runner can resume the task.',
        ),
      );
      await atMost(SAVE_MS + RECORD_MS, runsEnded);
      await Promise.all([
        membership.leave(),
        atMost(REDIS_GOODBYE_MS, workersClosed),
        atMost(RECORD_MS, targetsStopped),
        watchdog.stop(),
      ]);
      stopListening();
      connection.disconnect();
      await backend.close();
    },
  };
}

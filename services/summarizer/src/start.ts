import { setMaxListeners } from 'node:events';
import { hostname } from 'node:os';
import { connectBackend, createLogger, type Service } from '@debrief/shared/service';
import { type Env, parseSettings, serviceSettings } from '@debrief/shared/settings';
import {
  connectWorkers,
  startWorker,
  SUMMARIES_QUEUE,
  summaryJobSchema,
} from '@debrief/shared/queue';
import { Semaphore } from 'async-mutex';
import { joinFleet } from './presence.ts';
import { judgeOptionsFrom } from './settings.ts';
import { type Summarizer, summarize } from './summarize.ts';

/** How many tasks' logs are read at once. A job frees its slot before it calls the model. */
const READING_SLOTS = 16;

export async function start(env: Env): Promise<Service> {
  const settings = parseSettings(serviceSettings, env);
  const options = judgeOptionsFrom(env);
  const log = createLogger('summarizer', settings.DEBRIEF_LOG_LEVEL);
  const leaseMs = settings.DEBRIEF_LEASE_SECONDS * 1000;
  const backend = await connectBackend(settings, log, leaseMs);
  const name = `${hostname()}-${process.pid}`;
  const leaveFleet = await joinFleet(backend, name, leaseMs);
  const connection = await connectWorkers(settings, log);

  const stopping = new AbortController();
  const { signal } = stopping;
  setMaxListeners(0, signal);
  const summarizer: Summarizer = { backend, options, signal, slots: new Semaphore(READING_SLOTS) };
  const worker = startWorker(
    SUMMARIES_QUEUE,
    ({ data }) => summarize(summarizer, summaryJobSchema.parse(data)),
    { name, connection, concurrency: Number.MAX_SAFE_INTEGER, leaseMs, log },
  );
  log.info({ model: env.DEBRIEF_MODEL_PROVIDER || 'none' }, 'ready');

  return {
    async stop() {
      stopping.abort();
      // Handing jobs back takes Redis; without it, a graceful close would wait for ever.
      await worker.close(connection.status !== 'ready');
      connection.disconnect();
      await leaveFleet();
      await backend.close();
    },
  };
}

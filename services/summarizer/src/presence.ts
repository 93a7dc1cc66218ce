import { randomUUID } from 'node:crypto';
import { probeRedis } from '@debrief/shared/queue';
import type { Backend } from '@debrief/shared/service';
import { announceSummarizer, getQueueSurvey, removeSummarizer } from '@debrief/shared/store';
import { every, messageOf, VERSION } from '@debrief/shared/util';

const HEARTBEATS_PER_LEASE = 4;

/** Tells the fleet that a summarizer is alive, and keeps doing so. Returns the function that stops. */
export async function joinFleet(
  backend: Backend,
  name: string,
  leaseMs: number,
): Promise<() => Promise<void>> {
  const { store, redis, log } = backend;
  const id = randomUUID();
  const presence = {
    name,
    version: VERSION,
    started_at: store.now().toISOString(),
    ttl_ms: leaseMs,
  };
  const announce = (): Promise<void> => announceSummarizer(store, id, presence);
  const report = (error: unknown): void =>
    log.warn({ cause: messageOf(error) }, 'cannot reach MongoDB');

  await store.persist(announce);
  backend.wake('fleet', {});

  // A summarizer on another Redis than the API's gets no jobs. It then stops its heartbeat, so that
  // tasks say `no_summarizer`. After a wipe the two Redis ids also differ, but for less than a
  // lease.
  let agreedAt = performance.now();
  let astray = false;
  async function compareRedis(): Promise<void> {
    const [own, survey] = await Promise.all([
      probeRedis(redis).catch(() => undefined),
      getQueueSurvey(store),
    ]);
    const differs = own !== undefined && survey !== undefined && own !== survey.redis_id;
    if (!differs) agreedAt = performance.now();
    astray = performance.now() - agreedAt > leaseMs;
    if (astray) log.warn("its Redis is not the API's; give both the same REDIS_URL");
  }
  const renew = async (): Promise<void> => (astray ? undefined : announce());
  // Apart from the heartbeat, which must not wait on a Redis that is frozen.
  const probes = every(leaseMs / HEARTBEATS_PER_LEASE, compareRedis, report, { atOnce: false });
  const heartbeat = every(leaseMs / HEARTBEATS_PER_LEASE, renew, report, { atOnce: false });

  return async () => {
    void probes.stop();
    await heartbeat.stop();
    await removeSummarizer(store, id).catch(report);
    backend.wake('fleet', {});
  };
}

import { probeRedis } from '@debrief/shared/queue';
import { announceRunner, getDrain, offerAgentTypes, removeRunner } from '@debrief/shared/store';
import { every, messageOf, VERSION } from '@debrief/shared/util';
import type { AgentAdapter } from '../agents/adapter.ts';
import type { Runner } from '../runner.ts';
import type { Intake } from './intake.ts';

const HEARTBEATS_PER_LEASE = 4;

export interface Membership {
  /** Sends a heartbeat now, because what it says has changed. */
  refresh(): void;
  leave(): Promise<void>;
}

/** Tells the fleet what this runner offers and whether it takes work, and keeps doing so. */
export async function joinFleet(
  { id, settings, backend, offer, disk }: Runner,
  adapters: AgentAdapter[],
  intake: Intake,
): Promise<Membership> {
  const { store, redis, log } = backend;
  const presence = {
    id,
    name: settings.DEBRIEF_RUNNER_NAME,
    version: VERSION,
    account: settings.DEBRIEF_ACCOUNT,
    agents: adapters.map(({ type }) => type),
    ...offer,
    slots: settings.DEBRIEF_CONCURRENCY,
    started_at: new Date().toISOString(),
    ttl_ms: settings.DEBRIEF_LEASE_SECONDS * 1000,
  };
  const readRedisId = (): Promise<string> => probeRedis(redis).catch(() => '');
  let redis_id = await readRedisId();
  let announced: string | undefined;

  async function announce(): Promise<void> {
    const [problem, drain] = await Promise.all([disk.check(), getDrain(store, presence.name)]);
    // `drained_at` promises the API that the runner's list of tasks will not grow.
    if (drain) await intake.claimsSettled();
    const standing = { problem, drained_at: drain?.at, stopping: intake.closed, redis_id };
    await announceRunner(store, { ...presence, ...standing });
    if (JSON.stringify(standing) !== announced) backend.wake('fleet', {});
    announced = JSON.stringify(standing);
  }
  const report = (error: unknown): void =>
    log.warn({ cause: messageOf(error) }, 'cannot reach MongoDB');

  await offerAgentTypes(
    store,
    adapters.map(({ type, options }) => ({ type, options: [...options] })),
  );
  await store.persist(announce);
  const intervalMs = presence.ttl_ms / HEARTBEATS_PER_LEASE;
  const heartbeat = every(intervalMs, announce, report, { atOnce: false });
  disk.on('changed', () => heartbeat.nudge());

  // Apart from the heartbeat, which must not wait on a Redis that is frozen.
  async function followRedis(): Promise<void> {
    const before = redis_id;
    redis_id = await readRedisId();
    if (redis_id !== before) heartbeat.nudge();
  }
  const probes = every(intervalMs, followRedis, report);
  redis.on('ready', () => probes.nudge());

  return {
    refresh: () => heartbeat.nudge(),
    async leave() {
      void probes.stop();
      await heartbeat.stop();
      await removeRunner(store, id).catch(report);
      backend.wake('fleet', {});
    },
  };
}

import { every, messageOf, VERSION } from '@debrief/shared/util';
import { announceRunner, offerAgentTypes, removeRunner } from '@debrief/shared/store';
import type { AgentAdapter } from '../agents/adapter.ts';
import type { Runner } from '../runner.ts';

const HEARTBEATS_PER_LEASE = 4;

/** Tells the fleet what this runner offers, and keeps doing so. Returns the function that withdraws it. */
export async function joinFleet(
  { id, settings, backend, offer, disk }: Runner,
  adapters: AgentAdapter[],
): Promise<() => Promise<void>> {
  const { store, log } = backend;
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
  let announced: string | undefined;
  async function announce(): Promise<void> {
    const problem = await disk.check();
    await announceRunner(store, { ...presence, problem });
    if (problem !== announced) backend.wake('fleet', {});
    announced = problem;
  }
  const report = (error: unknown): void =>
    log.warn({ cause: messageOf(error) }, 'cannot reach MongoDB');

  await offerAgentTypes(
    store,
    adapters.map(({ type, options }) => ({ type, options: [...options] })),
  );
  await store.persist(announce);
  backend.wake('fleet', {});
  const heartbeat = every(presence.ttl_ms / HEARTBEATS_PER_LEASE, announce, report, {
    atOnce: false,
  });
  disk.on('changed', () => heartbeat.nudge());

  return async () => {
    await heartbeat.stop();
    await removeRunner(store, id).catch(report);
    backend.wake('fleet', {});
  };
}

import { randomUUID } from 'node:crypto';
import type { Backend } from '@debrief/shared/service';
import { announceSummarizer, removeSummarizer } from '@debrief/shared/store';
import { every, messageOf, VERSION } from '@debrief/shared/util';

const HEARTBEATS_PER_LEASE = 4;

/** Tells the fleet that a summarizer is alive, and keeps doing so. Returns the function that stops. */
export async function joinFleet(
  backend: Backend,
  name: string,
  leaseMs: number,
): Promise<() => Promise<void>> {
  const { store, log } = backend;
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
  const heartbeat = every(leaseMs / HEARTBEATS_PER_LEASE, announce, report, { atOnce: false });

  return async () => {
    await heartbeat.stop();
    await removeSummarizer(store, id).catch(report);
    backend.wake('fleet', {});
  };
}

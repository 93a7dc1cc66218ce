// Ends the runs of runners that have stopped renewing their leases. Every API process does this
// without the sweep's lock, so that a long sweep cannot delay it. If two expire one lease, one wins.
import { advanceIfUnchanged, type Backend, type Service } from '@debrief/shared/service';
import { every } from '@debrief/shared/util';
import { findExpiredLeases, sealOutput } from '@debrief/shared/store';
import type { TaskRecord } from '@debrief/shared/task';
import { logFailure } from '../log-failure.ts';
import { trackContact } from './contact.ts';

const CHECKS_PER_LEASE = 10;
const MAX_INTERVAL_MS = 1000;

export function startLeaseExpiry(backend: Backend, leaseMs: number): Service {
  // A shorter gap in contact with MongoDB is too short to have cost a live runner its lease.
  const contact = trackContact(leaseMs / 2);

  async function check(): Promise<void> {
    const expired = await findExpiredLeases(backend.store).catch((error: unknown) => {
      contact.lost();
      throw error;
    });
    const connectedMs = contact.made();
    await Promise.all(expired.map((task) => expire(backend, task, connectedMs)));
  }

  const intervalMs = Math.min(leaseMs / CHECKS_PER_LEASE, MAX_INTERVAL_MS);
  return every(intervalMs, check, logFailure(backend.log, 'the check of leases'));
}

async function expire(backend: Backend, task: TaskRecord, connectedMs: number): Promise<void> {
  const { run } = task;
  // After an outage, the runner gets a whole lease period in which to show that it is alive.
  if (!run || connectedMs < run.lease_ms) return;
  const chunks = await sealOutput(backend.store, task.id, run.number);
  await advanceIfUnchanged(backend, task, { type: 'lease_expired', run: run.id, chunks });
}

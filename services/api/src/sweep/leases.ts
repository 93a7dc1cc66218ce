// The urgent part of the sweep. Every API process runs it, outside the lock, so that neither a long
// pass nor a dead holder delays it. Two that expire the same lease do no harm: one write wins.
import { advanceIfUnchanged, type Backend, type Service } from '@debrief/shared/service';
import { every } from '@debrief/shared/util';
import { findExpiredLeases, sealOutput } from '@debrief/shared/store';
import type { TaskRecord } from '@debrief/shared/task';
import { logFailure } from '../failures.ts';
import { trackContact } from './contact.ts';

const CHECKS_PER_LEASE = 10;
const MAX_INTERVAL_MS = 1000;

export function startLeaseExpiry(backend: Backend, leaseMs: number): Service {
  // A live runner's lease outlasts a silence shorter than this.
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

// Sends a webhook for each status change in a task's outbox. One process at a time claims an
// outbox and sends its oldest entry, so a task's webhooks arrive in order.
import { setMaxListeners } from 'node:events';
import type { Backend } from '@debrief/shared/service';
import { every, type Loop } from '@debrief/shared/util';
import {
  claimOutbox,
  dropOutboxesBefore,
  type OutboxClaim,
  releaseOutbox,
  type Settlement,
} from '@debrief/shared/store';
import { type OutboxEntry, publicRow } from '@debrief/shared/task';
import { logFailure } from '../log-failure.ts';
import { MAX_AGE_MS, retryDelayMs, type WebhookPayload } from './contract.ts';
import { createPost, type Failure, type Receiver, TIMEOUT_MS } from './post.ts';

const POLL_MS = 500;
const DELIVERIES_AT_ONCE = 32;
const GONE = 410;
const OVERLOADED = new Set([429, 502, 503, 504]);
const CLAIM_MS = TIMEOUT_MS + 5000;

export function startWebhooks(backend: Backend, receiver: Receiver, publicUrl: string): Loop {
  const { store, counters, log } = backend;
  const post = createPost(receiver);
  const onError = logFailure(log, 'sending webhooks');
  const stopping = new AbortController();
  setMaxListeners(0, stopping.signal);
  const deliveries = new Set<Promise<void>>();
  let backlogDropped = false;
  /** Lowered while the receiver is overloaded, and to none once it has gone. */
  let atOnce = DELIVERIES_AT_ONCE;

  async function claimDue(): Promise<void> {
    // Outboxes fill while webhooks are off too, and the old ones are too many to claim one by one.
    while (!backlogDropped && !stopping.signal.aborted) {
      const dropped = await dropOutboxesBefore(store, fromNow(-MAX_AGE_MS));
      countDropped(dropped);
      backlogDropped = dropped === 0;
    }
    while (deliveries.size < atOnce && !stopping.signal.aborted) {
      const claim = await claimOutbox(store, CLAIM_MS);
      if (!claim) return;
      const delivery = sendOldest(claim)
        .then((settlement) => releaseOutbox(store, claim, settlement))
        .catch(onError)
        .finally(() => {
          deliveries.delete(delivery);
          loop.nudge();
        });
      deliveries.add(delivery);
    }
  }

  async function sendOldest({ task }: OutboxClaim): Promise<Settlement> {
    const { id, outbox = [], outbox_failures = 0, outbox_dropped = 0 } = task;
    const isLive = ({ timestamp }: OutboxEntry): boolean =>
      new Date(timestamp) > fromNow(-MAX_AGE_MS);
    const entry = outbox.find(isLive);
    const expired = entry ? outbox.indexOf(entry) : outbox.length;
    countDropped(expired + outbox_dropped, id);
    if (!entry) return { through: task.rev, failures: 0, due: store.now() };

    const { rev, status, timestamp } = entry;
    const data = publicRow(task, publicUrl);
    const payload: WebhookPayload = { type: `task.${status}`, timestamp, rev, data };
    const failure = await post(`${id}-${rev}`, JSON.stringify(payload), stopping.signal);
    setPace(failure);
    if (!failure) {
      counters.add('webhooks', { result: 'delivered' });
      return { through: rev, failures: 0, due: store.now() };
    }
    if (stopping.signal.aborted || failure.status === GONE) {
      return { through: rev - 1, failures: outbox_failures, due: store.now() };
    }
    const { cause, retryAfterMs = 0 } = failure;
    const failures = outbox_failures + 1;
    counters.add('webhooks', { result: 'failed' });
    log.warn({ task: id, rev, failures, cause }, 'a webhook failed, and will be sent again');
    const delayMs = Math.max(retryDelayMs(failures), Math.min(retryAfterMs, MAX_AGE_MS));
    return { through: rev - 1, failures, due: fromNow(delayMs) };
  }

  function setPace(failure: Failure | undefined): void {
    if (atOnce === 0) return;
    if (failure?.status !== GONE) {
      atOnce = OVERLOADED.has(failure?.status ?? 0) ? 1 : DELIVERIES_AT_ONCE;
      return;
    }
    atOnce = 0;
    counters.add('webhooks', { result: 'failed' });
    log.error(
      'The receiver replied 410 Gone, so webhooks are off. Check DEBRIEF_WEBHOOK_URL, and restart the API to send them again.',
    );
  }

  function fromNow(ms: number): Date {
    return new Date(store.now().getTime() + ms);
  }

  function countDropped(dropped: number, task?: string): void {
    if (dropped === 0) return;
    counters.add('webhooks', { result: 'dropped' }, dropped);
    log.warn({ task, dropped }, 'gave up on webhooks that were never delivered');
  }

  const loop = every(POLL_MS, claimDue, onError);
  return {
    nudge: () => loop.nudge(),
    async stop() {
      stopping.abort();
      await loop.stop();
      await Promise.all(deliveries);
    },
  };
}

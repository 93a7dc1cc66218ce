// A hold stops runners from starting one agent on one account, after a rate limit or a failed login.
import { holdDurationMs } from '../task/reasons.ts';
import type { Hold, HoldScope } from '../fleet/schema.ts';
import type { Store } from './connect.ts';
import { keyOf } from './models.ts';

/**
 * No quota resets less often than monthly, so a later time has been misread. A spending cap may name
 * any date, since its tasks are `blocked`, and so a person sees it.
 */
const LONGEST_QUOTA_MS = 32 * 24 * 3600 * 1000;

function idOf({ account, agent, model }: HoldScope): string {
  return keyOf(model === undefined ? agent : `${agent}/${model}`, account);
}

export function isInForce(hold: Hold | undefined, now: Date): boolean {
  return hold !== undefined && hold.until > now.toISOString();
}

/** With expired ones, which are kept until a run succeeds, so that a repeat can last longer. */
export function listAccountHolds(store: Store, account: string): Promise<Hold[]> {
  return store.persist(() => store.holds.find({ account }).toArray());
}

/** Holds until `resetsAt` if that is still ahead, and never shortens a hold. Returns its end. */
export function raiseHold(
  store: Store,
  hold: Omit<Hold, 'until'>,
  resetsAt?: string,
): Promise<string> {
  const _id = idOf(hold);
  return store.persist(async () => {
    const now = store.now();
    const earlier = await store.holds.findOne({ _id });
    // Runs that meet the same limit together count as one strike.
    const strikes =
      earlier?.reason === hold.reason ? earlier.strikes + (isInForce(earlier, now) ? 0 : 1) : 1;
    const named = Date.parse(resetsAt ?? '') - now.getTime();
    const isCredible = named > 0 && (named <= LONGEST_QUOTA_MS || hold.reason === 'billing');
    const ms = isCredible ? named : holdDurationMs(hold.reason, strikes);
    const until = new Date(now.getTime() + ms).toISOString();
    // A run that was already under way may meet a passing 429. That must not make a month's
    // spending cap read as a rate limit, behind which tasks are `working`.
    if (earlier && earlier.until > until && hold.reason === 'rate_limit') return earlier.until;
    const raised = await store.holds.findOneAndUpdate(
      { _id },
      { $set: { ...hold, strikes }, $max: { until } },
      { upsert: true, returnDocument: 'after' },
    );
    return raised?.until ?? until;
  });
}

/** Forgets a hold that has run out, unless it has been raised again since it was read. */
export async function forgetHold(store: Store, hold: Hold): Promise<void> {
  await store.persist(() => store.holds.deleteOne({ _id: idOf(hold), until: hold.until }));
}

export function listHoldsInForce(store: Store, at = store.now()): Promise<Hold[]> {
  const inForce = { until: { $gt: at.toISOString() } };
  return store.persist(() =>
    store.holds.find(inForce).project<Hold>({ _id: 0, strikes: 0 }).sort({ until: -1 }).toArray(),
  );
}

export async function deleteHolds(store: Store, only?: HoldScope): Promise<void> {
  await store.persist(() => store.holds.deleteMany(only ? { _id: idOf(only) } : {}));
}

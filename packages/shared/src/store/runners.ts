import type { AgentInfo, Runner } from '../fleet/schema.ts';
import type { Store } from './connect.ts';
import type { RunnerPresence } from './schemas/collections.ts';

export type Presence = RunnerPresence & { id: string };
export type LiveRunner = Presence & Pick<Runner, 'seen_at'>;

/** Matches a runner or summarizer whose last heartbeat is recent, by the database's clock. */
export const LIVE = { $expr: { $gt: [{ $add: ['$seen_at', '$ttl_ms'] }, '$$NOW'] } };

export type AgentType = Pick<AgentInfo, 'type' | 'options'>;

export async function announceRunner(store: Store, { id, ...presence }: Presence): Promise<void> {
  await store.runners.updateOne(
    { _id: id },
    {
      $set: presence,
      $currentDate: { seen_at: true },
      ...(!presence.problem && { $unset: { problem: true } }),
    },
    { upsert: true },
  );
}

export async function removeRunner(store: Store, id: string): Promise<void> {
  await store.runners.deleteOne({ _id: id });
}

export async function listLiveRunners(store: Store): Promise<LiveRunner[]> {
  const runners = await store.persist(() =>
    store.runners.find(LIVE).sort({ seen_at: -1 }).toArray(),
  );
  return runners.map(({ _id, seen_at, ...runner }) => ({
    ...runner,
    id: _id,
    seen_at: seen_at.toISOString(),
  }));
}

/** Types are remembered after their runners have gone, so that tasks can wait for the next. */
export async function offerAgentTypes(store: Store, types: AgentType[]): Promise<void> {
  const writes = types.map(({ type, options }) => ({
    updateOne: { filter: { _id: type }, update: { $set: { options } }, upsert: true },
  }));
  await store.persist(() => store.agent_types.bulkWrite(writes));
}

export async function listOfferedAgentTypes(store: Store): Promise<AgentType[]> {
  const types = await store.persist(() => store.agent_types.find().sort({ _id: 1 }).toArray());
  return types.map(({ _id, options }) => ({ type: _id, options }));
}

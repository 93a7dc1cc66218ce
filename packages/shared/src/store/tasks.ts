import { randomUUID } from 'node:crypto';
import { mongo } from 'mongoose';
import type { Change } from '../task/lifecycle.ts';
import type { Progress, RunRecord, TaskRecord } from '../task/record.ts';
import type { Store } from './connect.ts';
import { isDuplicateKey } from './models.ts';

const OPERATIONS_KEPT = 32;
const OUTBOX_CAP = 200;

type TaskDocument = TaskRecord & { _id: string };

export async function getTask(store: Store, id: string): Promise<TaskRecord | undefined> {
  return (await store.persist(() => store.tasks.findOne({ _id: id }))) ?? undefined;
}

/** Returns the task that is stored, which is an earlier one if its idempotency key was taken. */
export async function insertTask(store: Store, task: TaskRecord): Promise<TaskRecord> {
  const document = { _id: task.id, ...task };
  return store.persist(async () => {
    try {
      await store.tasks.insertOne(document);
      return task;
    } catch (error) {
      if (!isDuplicateKey(error)) throw error;
      const key = task.idempotency?.key;
      const stored = await store.tasks.findOne(key ? { 'idempotency.key': key } : { _id: task.id });
      // The other insert has not reached a majority yet, and may still be rolled back.
      if (!stored) throw new mongo.MongoNetworkError('MongoDB has not committed the task yet');
      return stored;
    }
  });
}

/** Compare and swap: false if the task is no longer as it was read, or no longer fits `guard`. */
export function saveChange(
  store: Store,
  task: TaskRecord,
  change: Change,
  guard?: Pick<TaskRecord, 'lease_renewed_at'>,
): Promise<boolean> {
  const operation = randomUUID().slice(0, 13);
  const update = toUpdate(task, change, operation);
  let attempts = 0;
  return store.persist(async () => {
    attempts += 1;
    const { matchedCount } = await store.tasks.updateOne(
      { _id: task.id, rev: task.rev, ...guard },
      update,
      // Otherwise the planner weighs each of the collection's many indexes at every change.
      { hint: '_id_' },
    );
    if (matchedCount > 0 || attempts === 1) return matchedCount > 0;
    // An attempt whose reply was lost may have landed.
    return (await store.tasks.countDocuments({ _id: task.id, operations: operation })) > 0;
  });
}

/** Returns the run as it is stored, or nothing if it has lost its lease. An outage makes it throw. */
export async function renewLease(
  store: Store,
  id: string,
  run: string,
  { phase, last_output_at }: Progress,
): Promise<RunRecord | undefined> {
  const renewed = await store.tasks.findOneAndUpdate(
    { _id: id, 'run.id': run, lease_renewed_at: { $exists: true } },
    {
      $currentDate: { lease_renewed_at: true },
      $set: { 'run.phase': phase, 'run.last_output_at': last_output_at },
    },
    { projection: { run: 1 } },
  );
  return renewed?.run;
}

/** Plain operators only: a pipeline would read the answer "$HOME is fine" as a field path. */
function toUpdate(
  task: TaskRecord,
  { set, append, notify }: Change,
  operation: string,
): mongo.UpdateFilter<TaskDocument> {
  const { lease_renewed_at, ...values } = set;
  const cleared = Object.entries(set).filter(([, value]) => value === undefined);
  const outboxFull = (task.outbox?.length ?? 0) >= OUTBOX_CAP;
  const notice = notify &&
    notify.status !== 'working' && { rev: notify.rev, at: new Date(notify.timestamp) };
  return {
    $set: { ...values, ...(notice && { notice }) },
    $unset: Object.fromEntries(cleared.map(([field]) => [field, true])),
    $push: {
      operations: { $each: [operation], $slice: -OPERATIONS_KEPT },
      ...(append.length > 0 && { interactions: { $each: append } }),
      ...(notify && { outbox: { $each: [notify], $slice: -OUTBOX_CAP } }),
    },
    // Leases are judged by the database's clock, never by a runner's.
    ...(lease_renewed_at && { $currentDate: { lease_renewed_at: true } }),
    // $max leaves a later time alone, so that a receiver's backoff is kept.
    ...(notify && { $max: { outbox_due: new Date(notify.timestamp) } }),
    ...(notify && outboxFull && { $inc: { outbox_dropped: 1 } }),
  };
}

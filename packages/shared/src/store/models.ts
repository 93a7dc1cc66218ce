import {
  type Connection,
  type IndexDefinition,
  type IndexOptions,
  type mongo,
  Schema,
} from 'mongoose';
import type { RunRecord, TaskRecord } from '../task/record.ts';
import type { AgentInfo, Hold, Runner } from '../task/replies.ts';
import { hasCode } from '../util/errors.ts';

interface Keyed {
  _id: string;
}

export type OutputStream = 'stdout' | 'stderr';

interface Documents {
  tasks: Keyed & TaskRecord;
  runs: Keyed & RunRecord & { schema_version: number };
  /** A document without `data` seals the output of a run that was lost. */
  chunks: Keyed & { stream?: OutputStream; data?: mongo.Binary; replay_from?: number };
  file_parts: Keyed & { data: mongo.Binary };
  runners: Keyed & Omit<Runner, 'busy' | 'seen_at'> & { seen_at: Date; ttl_ms: number };
  agent_types: Keyed & Pick<AgentInfo, 'options'>;
  holds: Keyed & Hold & { strikes: number };
  /** Names a task whose runs, output and files are to go. */
  deletions: Keyed & { at: Date; due: Date };
  locks: Keyed & { holder: string; renewed_at: Date; ttl_ms: number };
  counters: Keyed & { value: number };
  /** `migrated` is the number of the last migration that has finished. */
  meta: Keyed & { schema_version: number; migrated?: number };
}

export type Collections = { [Name in keyof Documents]: mongo.Collection<Documents[Name]> };
export type TaskFilter = mongo.Filter<Documents['tasks']>;

const SPARSE = { sparse: true };

// Runs, chunks and file parts need none: their ids begin with the task's, and sort in order.
const INDEXES: Record<keyof Documents, [IndexDefinition, IndexOptions?][]> = {
  tasks: [
    [{ position: -1 }],
    [{ status: 1, position: -1 }],
    [{ state: 1, position: -1 }],
    [{ tags: 1, position: -1 }, { partialFilterExpression: { tags: { $exists: true } } }],
    [{ created_by: 1, position: -1 }],
    [{ updated_at: 1 }],
    [
      { name: 'text', instructions: 'text', summary: 'text', tags: 'text' },
      { name: 'search', default_language: 'none' },
    ],
    [{ 'idempotency.key': 1 }, { ...SPARSE, unique: true }],
    [{ depends_on: 1 }, SPARSE],
    [{ lease_renewed_at: 1 }, SPARSE],
    [{ 'judging.request': 1 }, SPARSE],
    [{ needs_cleanup: 1 }, SPARSE],
    [{ outbox_due: 1 }, SPARSE],
  ],
  runs: [],
  chunks: [],
  file_parts: [],
  runners: [[{ seen_at: 1 }, { expireAfterSeconds: 24 * 3600 }]],
  agent_types: [],
  holds: [],
  deletions: [[{ at: 1 }], [{ due: 1 }]],
  locks: [],
  counters: [],
  meta: [],
};

export function openCollections(
  connection: Connection,
  writeConcern: mongo.WriteConcernSettings,
): Collections {
  const db = connection.getClient().db(connection.name, { writeConcern });
  const opened = Object.keys(INDEXES).map((name) => [name, db.collection(name)]);
  return Object.fromEntries(opened) as Collections;
}

export async function buildIndexes(connection: Connection): Promise<void> {
  const built = Object.entries(INDEXES).map(([name, indexes]) => {
    const schema = new Schema({ _id: String }, { collection: name, strict: false });
    for (const [fields, options] of indexes) schema.index(fields, options);
    return connection.model(name, schema).createIndexes();
  });
  await Promise.all(built);
}

export function isDuplicateKey(error: unknown): boolean {
  return hasCode(error, 11000);
}

/** A key that sorts as its numbers do. */
export function keyOf(...path: (string | number)[]): string {
  return path
    .map((part) => (typeof part === 'number' ? String(part).padStart(9, '0') : part))
    .join('/');
}

/** Matches the keys below `path`. */
export function under(...path: (string | number)[]): { $gt: string; $lt: string } {
  // "0" is the character after "/".
  return { $gt: `${keyOf(...path)}/`, $lt: `${keyOf(...path)}0` };
}

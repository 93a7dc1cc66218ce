// Mongoose checks documents and builds indexes. Queries go to the driver, since a task changes by
// compare-and-swap and output is written in bulk, and neither gains from casting or change tracking.
import {
  type Connection,
  type Model,
  model,
  type mongo,
  Schema,
  type SchemaDefinition,
} from 'mongoose';
import { hasCode } from '../util/errors.ts';
import { COLLECTIONS, type Definition, type OutputStream } from './schemas/collections.ts';

export type { OutputStream };

export type CollectionName = keyof typeof COLLECTIONS;

type DocumentOf<Name extends CollectionName> =
  (typeof COLLECTIONS)[Name] extends Definition<infer Stored> ? Stored & { _id: string } : never;

export type Collections = { [Name in CollectionName]: mongo.Collection<DocumentOf<Name>> };
export type TaskFilter = mongo.Filter<DocumentOf<'tasks'>>;

export const COLLECTION_NAMES = Object.keys(COLLECTIONS) as CollectionName[];

const models = new Map<CollectionName, Model<object>>();

export function openCollections(connection: Connection, options: mongo.DbOptions): Collections {
  const db = connection.getClient().db(connection.name, options);
  const opened = COLLECTION_NAMES.map((name) => [name, db.collection(name)]);
  return Object.fromEntries(opened) as Collections;
}

export async function buildIndexes(connection: Connection): Promise<void> {
  await Promise.all(
    COLLECTION_NAMES.map((name) => connection.model(name, schemaOf(name)).createIndexes()),
  );
}

/** Rejects, naming the field, if one is missing, unknown or of the wrong type. It needs no database. */
export async function checkDocument(name: CollectionName, document: object): Promise<void> {
  const Checked = models.get(name) ?? model<object>(name, schemaOf(name));
  models.set(name, Checked);
  await new Checked(document).validate();
}

function schemaOf(name: CollectionName): Schema {
  const { fields, indexes } = COLLECTIONS[name];
  const schema = new Schema({ _id: String, ...fields } as SchemaDefinition, {
    collection: name,
    strict: 'throw',
    versionKey: false,
    autoCreate: false,
    autoIndex: false,
  });
  for (const [keys, options] of indexes) schema.index(keys, options);
  return schema;
}

export function isDuplicateKey(error: unknown): boolean {
  return hasCode(error, 11000);
}

/** Joins a path into an `_id`. Numbers are padded, so that run 10 sorts after run 9. */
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

import { type Connection, createConnection, type mongo } from 'mongoose';
import { messageOf, UserError } from '../util/errors.ts';
import { migrate } from './migrations/migrate.ts';
import { buildIndexes, type Collections, openCollections } from './models.ts';
import { repeatThroughOutage } from './outage.ts';

/** Only the functions in this folder query these collections; the rest of the code calls them. */
export interface Store extends Collections {
  /** Retries an operation while MongoDB is unreachable, so it must be safe to run twice. */
  persist<Result>(operation: () => Promise<Result>): Promise<Result>;
  ping(): Promise<void>;
  close(): Promise<void>;
}

/** `patienceMs` is how long an operation is repeated while MongoDB is away. */
export async function connectStore(url: string, patienceMs: number): Promise<Store> {
  const connection = await connect(url);
  const closing = new AbortController();
  try {
    const collections = openCollections(connection, await durableWrites(connection));
    // First, so that a service never builds its indexes on a database that is too new for it.
    await migrate(collections);
    await buildIndexes(connection);
    return {
      ...collections,
      persist: (operation) => repeatThroughOutage(operation, patienceMs, closing.signal),
      ping: async () => {
        await connection.getClient().db().command({ ping: 1 });
      },
      close: async () => {
        closing.abort();
        await connection.close(true);
      },
    };
  } catch (error) {
    await connection.close(true);
    if (error instanceof UserError) throw error;
    throw new UserError(
      `MONGODB_URL: cannot set up the database (${messageOf(error)}). Check the URL's user and its rights.`,
    );
  }
}

async function connect(url: string): Promise<Connection> {
  const namesDatabase = /^[^/]*\/\/[^/]*\/[^?]/.test(url);
  try {
    return await createConnection(url, {
      ...(!namesDatabase && { dbName: 'debrief' }),
      ignoreUndefined: true,
      autoIndex: false,
      autoCreate: false,
      serverSelectionTimeoutMS: 4000,
      connectTimeoutMS: 4000,
      // A frozen connection would otherwise hang for ever.
      socketTimeoutMS: 15_000,
      heartbeatFrequencyMS: 2000,
    }).asPromise();
  } catch (error) {
    const cause = messageOf(error).replaceAll(url, 'the URL');
    throw new UserError(
      `MONGODB_URL: cannot connect to MongoDB (${cause}). Start it, or correct the URL.`,
    );
  }
}

/**
 * A standalone mongod that is killed loses acknowledged writes by default, and also with
 * `w: majority`, for which 8.0 replies before the journal is flushed, whatever `j` says.
 */
async function durableWrites(connection: Connection): Promise<mongo.WriteConcernSettings> {
  const { setName, msg } = await connection.getClient().db().command({ hello: 1 });
  const isStandalone = setName === undefined && msg !== 'isdbgrid';
  return { w: isStandalone ? 1 : 'majority', journal: true };
}

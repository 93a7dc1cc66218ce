import { type Connection, createConnection, mongo } from 'mongoose';
import { hasCode, messageOf, UserError } from '../util/errors.ts';
import { followClock } from './clock.ts';
import { migrate } from './migrations/migrate.ts';
import { buildIndexes, type Collections, openCollections } from './models.ts';
import { repeatThroughOutage } from './outage.ts';

/** MongoDB's code for it. It builds no index with less than 500 MB free. */
const OUT_OF_DISK_SPACE = 14031;
const MAJORITY_WAIT_MS = 5000;

/** Only the functions in this folder query these collections; the rest of the code calls them. */
export interface Store extends Collections {
  /** Retries an operation while MongoDB is unreachable, so it must be safe to run twice. */
  persist<Result>(operation: () => Promise<Result>): Promise<Result>;
  /** The time by MongoDB's clock, which the whole fleet shares. It makes no request. */
  now(): Date;
  ping(): Promise<void>;
  close(): Promise<void>;
}

/** `patienceMs` is how long an operation is repeated while MongoDB is away. */
export async function connectStore(url: string, patienceMs: number): Promise<Store> {
  const connection = await connect(url);
  const closing = new AbortController();
  try {
    const hello = (): Promise<Hello> =>
      connection.getClient().db().command({ hello: 1 }) as Promise<Hello>;
    const collections = openCollections(connection, durability(await hello()));
    // First, so that a service never builds its indexes on a database that is too new for it.
    await migrate(collections);
    await buildIndexes(connection);
    const clock = await followClock(async () => (await hello()).localTime);
    return {
      ...collections,
      now: clock.now,
      persist: (operation) => repeatThroughOutage(operation, patienceMs, closing.signal),
      ping: async () => {
        await connection.getClient().db().command({ ping: 1 });
      },
      close: async () => {
        closing.abort();
        clock.stop();
        await connection.close(true);
      },
    };
  } catch (error) {
    await connection.close(true);
    if (error instanceof UserError) throw error;
    const cause = messageOf(error);
    throw new UserError(
      hasCode(error, OUT_OF_DISK_SPACE) || /disk space|No space left/i.test(cause)
        ? `MongoDB's disk is nearly full (${cause}). Free at least 500 MB there. Under \`debrief up\`, it is the disk that holds DEBRIEF_HOME.`
        : `MONGODB_URL: cannot set up the database (${cause}). Check the URL's user and its rights.`,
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

interface Hello {
  setName?: string;
  msg?: string;
  localTime: Date;
}

/** These override the URL's own options, such as `readPreference=secondaryPreferred`. */
function durability({ setName, msg }: Hello): mongo.DbOptions {
  // A standalone mongod that is killed loses acknowledged writes by default, and also with
  // `w: majority`, for which 8.0 replies before the journal is flushed, whatever `j` says.
  if (setName === undefined && msg !== 'isdbgrid') return { writeConcern: { w: 1, journal: true } };
  return {
    writeConcern: { w: 'majority', journal: true, wtimeoutMS: MAJORITY_WAIT_MS },
    // A repeated request is answered from what it reads, so that must be safe from a rollback too.
    readConcern: new mongo.ReadConcern('majority'),
    readPreference: 'primary',
  };
}

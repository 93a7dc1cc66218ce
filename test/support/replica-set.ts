import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { mongo } from 'mongoose';
import { scratchFolder } from './cli.ts';
import { startMongo } from './servers.ts';
import { until } from './wait.ts';

const NAME = 'test';

/** Three members on loopback, which elect a new primary within a few seconds. */
export async function startReplicaSet() {
  const dir = await scratchFolder();
  const members = await Promise.all(
    ['a', 'b', 'c'].map(async (name) => {
      const server = await startMongo(join(dir, name), ['--replSet', NAME, '--oplogSize', '50']);
      const options = { directConnection: true, serverSelectionTimeoutMS: 2000 };
      const client = new mongo.MongoClient(server.url, options);
      const command = (body: mongo.Document) => client.db('admin').command(body);
      return { ...server, host: `127.0.0.1:${server.port}`, client, command };
    }),
  );
  await members[0]!.command({
    replSetInitiate: {
      _id: NAME,
      members: members.map(({ host }, _id) => ({ _id, host })),
      settings: { electionTimeoutMillis: 4000, heartbeatIntervalMillis: 500 },
    },
  });

  /** Waits until exactly `count` members say that they have this role. */
  const membersThatAre = (role: 'isWritablePrimary' | 'secondary', count: number) =>
    until(`${count} ${role}`, async () => {
      const hellos = await Promise.all(
        members.map(({ command }) => command({ hello: 1 }).catch(() => undefined)),
      );
      const found = members.filter((_, index) => hellos[index]?.[role]);
      return found.length === count && found;
    });
  const primary = async () => (await membersThatAre('isWritablePrimary', 1))[0]!;
  const secondaries = () => membersThatAre('secondary', 2);
  await primary();
  await secondaries();

  const url = `mongodb://${members.map(({ host }) => host).join(',')}/debrief?replicaSet=${NAME}`;
  const client = new mongo.MongoClient(url);
  return {
    url,
    db: client.db(),
    primary,
    secondaries,
    async stop() {
      await Promise.all(
        [client, ...members.map((member) => member.client)].map((each) => each.close()),
      );
      await Promise.all(members.map((member) => member.kill()));
      await rm(dir, { recursive: true, force: true, maxRetries: 10 });
    },
  };
}

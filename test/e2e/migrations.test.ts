import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import {
  catchUpMigrations,
  connectStore,
  migrate,
  MIGRATIONS,
  type Store,
} from '@debrief/shared/store';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { mongo } from 'mongoose';
import { cleanEnv, DEBRIEF, launch } from '../support/processes.ts';
import { startMongo, startRedis, type TestServer } from '../support/servers.ts';
import { asSoonAs } from '../support/wait.ts';

const TIME = '2026-01-01T00:00:00.000Z';
const NEXT = MIGRATIONS.length + 1;

let dir: string;
let mongod: TestServer;
let redis: TestServer;
let driver: mongo.MongoClient;
const stores: Store[] = [];

beforeAll(async () => {
  dir = await mkdtemp(join(tmpdir(), 'debrief-test-'));
  [mongod, redis] = await Promise.all([startMongo(dir), startRedis(dir)]);
  driver = new mongo.MongoClient(mongod.url);
});

afterAll(async () => {
  await Promise.all([driver.close(), ...stores.map((store) => store.close())]);
  await Promise.all([mongod.kill(), redis.kill()]);
  await rm(dir, { recursive: true, force: true, maxRetries: 10 });
});

const urlOf = (database: string) => mongod.url.replace('debrief', database);
const raw = (database: string, name: string) =>
  driver.db(database).collection<mongo.Document & { _id: string }>(name);

async function open(database: string) {
  const store = await connectStore(urlOf(database), 60_000);
  stores.push(store);
  return store;
}

test('migrations are numbered from 1, with no gaps', () => {
  expect(MIGRATIONS.map(({ number }) => number)).toEqual(MIGRATIONS.map((_, index) => index + 1));
});

test('a newer database is refused before anything is built in it', async () => {
  await raw('newer', 'meta').insertOne({ _id: 'store', schema_version: 1000 });
  await expect(open('newer')).rejects.toThrow('Upgrade Debrief');
  const collections = await driver.db('newer').listCollections().toArray();
  expect(collections.map(({ name }) => name)).toEqual(['meta']);
});

test('of services that start together, one migrates and the others wait for it', async () => {
  const store = await open('together');
  const events: string[] = [];
  async function run() {
    events.push('began');
    await store.ping();
    events.push('ended');
  }
  const start = async () => {
    await migrate(store, [...MIGRATIONS, { number: NEXT, run }]);
    events.push('ready');
  };
  await Promise.all([start(), start(), start()]);
  await start();
  expect(events).toEqual(['began', 'ended', 'ready', 'ready', 'ready', 'ready']);
});

test('a migration that fails is run again, and those before it are not', async () => {
  const store = await open('failing');
  const ran: number[] = [];
  const migrations = [NEXT, NEXT + 1].map((number) => ({
    number,
    async run() {
      if (ran.push(number) === 2) throw new Error('The disk is full.');
    },
  }));
  await expect(migrate(store, migrations)).rejects.toThrow('The disk is full.');
  await migrate(store, migrations);
  expect(ran).toEqual([NEXT, NEXT + 1, NEXT + 1]);
});

test('the next service finishes the migration of one that was killed half-way', async () => {
  const total = 20_000;
  const tasks = raw('killed', 'tasks');
  await raw('killed', 'meta').insertOne({ _id: 'store', schema_version: 1 });
  await tasks.insertMany(
    Array.from({ length: total }, (_, index) => ({ _id: `${index}`, untidy: 4, not_before: TIME })),
  );
  const env = cleanEnv(dir, { MONGODB_URL: urlOf('killed'), REDIS_URL: redis.url });
  const service = launch([process.execPath, DEBRIEF, 'summarizer'], env);
  await asSoonAs('the first batch', () => tasks.findOne({ _id: '0', needs_cleanup: 4 }));
  await service.end('SIGKILL');
  expect(await tasks.countDocuments({ not_before: TIME })).toBeGreaterThan(0);
  expect(await raw('killed', 'locks').countDocuments()).toBe(1);

  await open('killed');
  const old = { untidy: { $exists: false }, not_before: { $exists: false } };
  expect(await tasks.countDocuments({ ...old, needs_cleanup: 4, backoff_until: TIME })).toBe(total);
  // The format is unchanged, so services of release 0.1 can still start.
  expect(await raw('killed', 'meta').findOne()).toMatchObject({
    schema_version: 1,
    migrated: MIGRATIONS.length,
  });
});

test('what a released service writes after the migration is converted too', async () => {
  const store = await open('beside');
  const tasks = raw('beside', 'tasks');
  await tasks.insertOne({
    _id: 'a',
    state: 'queued',
    untidy: 7,
    needs_cleanup: 3,
    not_before: TIME,
  });
  await catchUpMigrations(store);
  expect(await tasks.findOne()).toEqual({
    _id: 'a',
    state: 'queued',
    needs_cleanup: 7,
    backoff_until: TIME,
  });
});

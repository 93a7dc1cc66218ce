// The MongoDB and Redis of an `up`: on loopback, behind passwords that no command line shows.
import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import type { Service } from '@debrief/shared/service';
import { hasCode, UserError } from '@debrief/shared/util';
import mongoose from 'mongoose';
import { readOrCreateSecret, newSecret } from '../home.ts';
import { freePort, LOOPBACK, superviseServer } from './server-process.ts';

const USER = 'debrief';
const UNAUTHORIZED = 13;
const AUTHENTICATION_FAILED = 18;

export type Server = Service & { url: string };

export async function startMongod(program: string, home: string): Promise<Server> {
  const data = join(home, 'mongodb');
  await mkdir(data, { recursive: true, mode: 0o700 });
  const passwordFile = join(home, 'mongodb-password');
  const password = await readOrCreateSecret(passwordFile);
  const port = await freePort();
  const args = [
    ['--dbpath', data],
    ['--bind_ip', LOOPBACK],
    ['--port', String(port)],
    // The default is half of the machine's memory, which the agents need more.
    ['--wiredTigerCacheSizeGB', '1'],
    ['--auth', '--nounixsocket', '--quiet'],
  ].flat();
  const server = await superviseServer({ home, program, args, port });

  const address = `${LOOPBACK}:${port}`;
  const url = `mongodb://${USER}:${password}@${address}/debrief?authSource=admin`;
  try {
    await ensureUser(url, `mongodb://${address}`, password);
  } catch (error) {
    await server.stop();
    if (!hasCode(error, UNAUTHORIZED)) throw error;
    throw new UserError(
      `The password in ${passwordFile} does not open ${data}. ` +
        'Restore that file, or move the folder away to start with no tasks.',
    );
  }
  return { ...server, url };
}

/** While it has no user, mongod lets a client on the same machine create the first. */
async function ensureUser(url: string, anonymousUrl: string, password: string): Promise<void> {
  try {
    await runCommand(url, { ping: 1 });
  } catch (error) {
    if (!hasCode(error, AUTHENTICATION_FAILED)) throw error;
    await runCommand(anonymousUrl, {
      createUser: USER,
      pwd: password,
      roles: ['root'],
      writeConcern: { j: true },
    });
  }
}

async function runCommand(url: string, command: Record<string, unknown>): Promise<void> {
  const client = new mongoose.mongo.MongoClient(url);
  try {
    await client.db('admin').command(command);
  } finally {
    await client.close();
  }
}

/** Nothing is saved, since the queues are rebuilt from MongoDB. */
export async function startRedis(program: string, home: string): Promise<Server> {
  const password = newSecret();
  const port = await freePort();
  const stdin = [
    `bind ${LOOPBACK}`,
    `port ${port}`,
    `requirepass ${password}`,
    'maxmemory-policy noeviction',
    'save ""',
  ].join('\n');
  const server = await superviseServer({ home, program, args: ['-'], stdin, port });
  return { ...server, url: `redis://:${password}@${LOOPBACK}:${port}` };
}

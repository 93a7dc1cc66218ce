import { randomUUID } from 'node:crypto';
import { isIP } from 'node:net';
import { Redis, type RedisOptions } from 'ioredis';
import type { Logger } from '../service/service.ts';
import { messageOf, UserError } from '../util/errors.ts';

/** Under BullMQ's prefix, so that a user who may write jobs may write this too. */
const PROBE_KEY = 'bull:debrief-probe';
const PROBE = "redis.call('set', KEYS[1], ARGV[1], 'NX'); return redis.call('get', KEYS[1])";

/** By the code that Redis puts in its error. */
const REFUSALS: [RegExp, string][] = [
  [
    /\bOOM\b/,
    'Redis is at its maxmemory, and takes no jobs. Raise the limit, or free some memory.',
  ],
  [/\bREADONLY\b/, 'Redis is a read-only replica. Point REDIS_URL at the primary.'],
  [/\bMISCONF\b/, 'Redis cannot save to its disk, and takes no jobs. Free some space there.'],
  [/\bNOREPLICAS\b/, 'Redis has too few replicas, and takes no jobs. Bring them back.'],
  [
    /\bNOPERM\b/,
    "REDIS_URL: its user lacks a right. Give it '~bull:* &debrief:* +@all -@dangerous', or more.",
  ],
];

/** Connects once, or says why it cannot. After that it reconnects for as long as it takes. */
export async function connectRedis(
  url: string,
  log: Logger,
  options: RedisOptions = {},
): Promise<Redis> {
  let lastError: unknown;
  let redis: Redis | undefined;
  try {
    redis = new Redis(url, {
      lazyConnect: true,
      connectTimeout: 4000,
      // Drops a frozen connection. It is longer than any blocking command of a worker.
      socketTimeout: 15_000,
      maxRetriesPerRequest: 1,
      retryStrategy: (attempt) => Math.min(attempt * 50, 500),
      // After a failover, the address leads to the new primary, but this connection does not.
      reconnectOnError: (error) => /\bREADONLY\b/.test(error.message),
      ...optionsFrom(url),
      ...options,
    });
    let connected = false;
    redis.on('ready', () => {
      connected = true;
    });
    redis.on('error', (error) => {
      if (connected) log.warn({ cause: error.message }, 'lost Redis; reconnecting');
      connected = false;
      lastError = error;
    });
    await redis.connect();
    // ioredis goes on in database 0 when Redis refuses the one that the URL names.
    if (redis.options.db) await redis.select(redis.options.db);
    return redis;
  } catch (error) {
    redis?.disconnect();
    throw new UserError(
      `REDIS_URL: cannot connect to Redis (${messageOf(lastError ?? error)}). Start it, or correct the URL.`,
    );
  }
}

function optionsFrom(url: string): RedisOptions {
  const { protocol, hostname, pathname } = new URL(url);
  if (!/^\/?\d*\/?$/.test(pathname)) throw new Error('the database must be a number, as in /1');
  // Node sends no server name unless it is told to, and hosted Redis is often routed by that name.
  const isNamed = isIP(hostname.replace(/^\[|\]$/g, '')) === 0;
  return protocol === 'rediss:' && isNamed ? { tls: { servername: hostname } } : {};
}

/**
 * Writes as BullMQ does, since a Redis that is full or a replica still answers a ping. Returns an
 * id that stays the same until Redis loses its data.
 */
export async function probeRedis(redis: Redis): Promise<string> {
  return String(await redis.eval(PROBE, 1, PROBE_KEY, randomUUID()));
}

/** Why Redis refused a command, and what to do. Nothing, if it was merely out of reach. */
export function explainRefusal(error: unknown): string | undefined {
  return REFUSALS.find(([code]) => code.test(messageOf(error)))?.[1];
}

/** For `catch` at start. Missing rights will not mend themselves, unlike a Redis that is full. */
export function refuseMissingRights(error: unknown): void {
  if (/\bNOPERM\b/.test(messageOf(error))) throw new UserError(explainRefusal(error));
}

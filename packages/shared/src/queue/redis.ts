import { Redis, type RedisOptions } from 'ioredis';
import type { Logger } from '../service/service.ts';
import { messageOf, UserError } from '../util/errors.ts';

/** Connects once, or says why it cannot. After that it reconnects for as long as it takes. */
export async function connectRedis(
  url: string,
  log: Logger,
  options: RedisOptions = {},
): Promise<Redis> {
  let lastError: unknown;
  try {
    const redis = new Redis(url, {
      lazyConnect: true,
      connectTimeout: 4000,
      // Drops a frozen connection. It is longer than any blocking command of a worker.
      socketTimeout: 15_000,
      maxRetriesPerRequest: 1,
      retryStrategy: (attempt) => Math.min(attempt * 50, 500),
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
    await redis.connect().catch((error: unknown) => {
      redis.disconnect();
      throw error;
    });
    return redis;
  } catch (error) {
    throw new UserError(
      `REDIS_URL: cannot connect to Redis (${messageOf(lastError ?? error)}). Start it, or correct the URL.`,
    );
  }
}

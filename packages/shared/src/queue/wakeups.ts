// Messages on Redis pub/sub that tell other processes to look at MongoDB now. One can be lost, so
// every listener also polls, and a loss only delays it.
import type { Redis } from 'ioredis';
import { z } from 'zod';
import type { Logger } from '../service/service.ts';
import { stateSchema, statusSchema } from '../task/schema.ts';
import { connectRedis, refuseMissingRights } from './redis.ts';

const aboutTask = z.object({ task: z.string() });

const MESSAGES = {
  changed: aboutTask.extend({
    rev: z.int(),
    state: stateSchema,
    status: statusSchema,
    status_changed: z.boolean(),
    /** It has a `landing`, so a merge or a pull request may have a next step. */
    landing: z.boolean().optional(),
  }),
  deleted: aboutTask,
  /** A chunk of output was stored. */
  output: aboutTask,
  /** A person cancelled or interrupted a run. */
  stop: aboutTask,
  /** A runner was drained or resumed. */
  drain: z.object({ runner: z.string() }),
  /** A runner or summarizer came or went, or the holds or the pause changed. */
  fleet: z.object({}),
  /** A token was deleted, or a browser signed out. */
  revoked: z.object({}),
};

export type Topic = keyof typeof MESSAGES;
export type Wakeup<Name extends Topic> = z.infer<(typeof MESSAGES)[Name]>;
export type Listeners = { [Name in Topic]?: (message: Wakeup<Name>) => void };

/** Pub/sub ignores the database's number, so two installations on one Redis would hear each other. */
function prefixOf({ options: { db } }: Redis): string {
  return db ? `debrief:db${db}:` : 'debrief:';
}

export async function publish<Name extends Topic>(
  redis: Redis,
  topic: Name,
  message: Wakeup<Name>,
): Promise<void> {
  await redis.publish(prefixOf(redis) + topic, JSON.stringify(message));
}

/** Listens on a connection of its own. Returns the function that closes it. */
export async function listen(url: string, log: Logger, listeners: Listeners): Promise<() => void> {
  const redis = await connectRedis(url, log, { maxRetriesPerRequest: null });
  const prefix = prefixOf(redis);
  redis.on('message', (channel: string, text: string) => {
    try {
      deliver(listeners, channel.slice(prefix.length) as Topic, JSON.parse(text));
    } catch (err) {
      log.warn({ channel, err }, 'ignored a wake-up');
    }
  });
  const channels = Object.keys(listeners).map((topic) => prefix + topic);
  await redis.subscribe(...channels).catch((error: unknown) => {
    redis.disconnect();
    refuseMissingRights(error);
    throw error;
  });
  return () => redis.disconnect();
}

function deliver<Name extends Topic>(listeners: Listeners, topic: Name, message: unknown): void {
  listeners[topic]?.(MESSAGES[topic].parse(message) as Wakeup<Name>);
}

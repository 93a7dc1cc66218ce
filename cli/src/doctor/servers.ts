import { createLogger } from '@debrief/shared/service';
import { type Env, parseSettings, serviceSettings } from '@debrief/shared/settings';
import { messageOf, UserError } from '@debrief/shared/util';
import { connectRedis, explainRefusal, listen, probeRedis } from '@debrief/shared/queue';
import mongoose from 'mongoose';
import { installAdvice } from '../servers/advice.ts';
import { findInstalledServer } from '../servers/find.ts';
import { installersFor, SERVERS, type ServerName } from '../servers/sources.ts';
import type { Finding } from './finding.ts';

export async function checkMongo(env: Env): Promise<Finding> {
  if (!env.MONGODB_URL) return checkProgram('mongodb', 'mongod', env);
  const { MONGODB_URL: url } = parseSettings(serviceSettings.pick({ MONGODB_URL: true }), env);
  try {
    const client = await mongoose.mongo.MongoClient.connect(url, {
      serverSelectionTimeoutMS: 4000,
    });
    // Unlike a ping, this needs the user's rights.
    await client
      .db()
      .listCollections()
      .toArray()
      .finally(() => client.close());
  } catch (error) {
    const cause = messageOf(error).replaceAll(url, 'the URL');
    throw new UserError(`MONGODB_URL: ${cause}. Start MongoDB, or correct the URL.`);
  }
  return { check: 'mongodb', level: 'ok', detail: 'MONGODB_URL is reachable' };
}

export async function checkRedis(env: Env): Promise<Finding> {
  const check = 'redis';
  if (!env.REDIS_URL) return checkProgram(check, 'redis-server', env);
  const { REDIS_URL: url } = parseSettings(serviceSettings.pick({ REDIS_URL: true }), env);
  const log = createLogger('doctor', 'silent');
  const redis = await connectRedis(url, log);
  const [memory] = await Promise.all([
    // Debrief itself needs no INFO, which many a Redis user lacks.
    redis.info('memory').catch(() => ''),
    probeRedis(redis),
    listen(url, log, { fleet() {} }).then((stopListening) => stopListening()),
  ])
    .catch((error: unknown) => {
      if (error instanceof UserError) throw error;
      throw new UserError(explainRefusal(error) ?? `REDIS_URL: ${messageOf(error)}`);
    })
    .finally(() => redis.disconnect());
  const [, policy = 'noeviction'] = /^maxmemory_policy:(\S+)/m.exec(memory) ?? [];
  if (policy === 'noeviction') return { check, level: 'ok', detail: 'REDIS_URL is reachable' };
  return {
    check,
    level: 'warn',
    detail: `REDIS_URL is reachable, but its policy, ${policy}, can drop queued work`,
    fix: 'Set maxmemory-policy to noeviction.',
  };
}

async function checkProgram(check: string, name: ServerName, env: Env): Promise<Finding> {
  const path = await findInstalledServer(name, env);
  if (path) return { check, level: 'ok', detail: `\`debrief up\` runs ${path}` };
  const [installer] = await installersFor(SERVERS[name], env);
  if (installer)
    return { check, level: 'ok', detail: `\`debrief up\` will get ${name} ${installer.source}` };
  return { check, level: 'warn', detail: `${name} is not on PATH`, fix: await installAdvice(name) };
}

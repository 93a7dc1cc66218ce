import { join } from 'node:path';
import { start as startApi } from '@debrief/api/start';
import { start as startRunner } from '@debrief/runner/start';
import type { Service } from '@debrief/shared/service';
import { type Env, homeSetting, parseSettings } from '@debrief/shared/settings';
import { createClient } from '@debrief/shared/client';
import { messageOf } from '@debrief/shared/util';
import { start as startSummarizer } from '@debrief/summarizer/start';
import { z } from 'zod';
import { firstSecret } from '../client/connect.ts';
import { readOrCreateSecret, type LocalApi, publishLocalApi } from '../home.ts';
import { serve } from '../serve.ts';
import { findServer } from '../servers/find.ts';
import { note, paint } from '../terminal.ts';
import { presentDemo } from './demo.ts';
import { claimHome } from './processes.ts';
import { startMongod, startRedis } from './servers.ts';

const upSettings = z.object({ DEBRIEF_HOME: homeSetting });

/** The programs of the servers that `up` must run itself. */
interface Programs {
  mongod?: string;
  redis?: string;
}

/** What must be undone, in the order that it was done. */
type Started = (() => Promise<void>)[];

export async function up({ demo, paused }: { demo?: boolean; paused?: boolean }): Promise<never> {
  const { env } = process;
  // Before signals are caught, so that Ctrl-C simply ends a download.
  const programs: Programs = {
    mongod: env.MONGODB_URL ? undefined : await findServer('mongod', env),
    redis: env.REDIS_URL ? undefined : await findServer('redis-server', env),
  };

  return serve(async (stopping) => {
    const started: Started = [];
    try {
      const api = await startEverything(programs, env, started, { paused });
      printWelcome(api, env);
      if (demo) {
        presentDemo(createClient(api), join(homeOf(env), 'demo'), stopping).catch(
          (error: unknown) => {
            if (!stopping.aborted) note(`The demo stopped: ${messageOf(error)}`);
          },
        );
      }
    } catch (error) {
      await stopInReverse(started);
      throw error;
    }
    return { stop: () => stopInReverse(started) };
  });
}

async function startEverything(
  programs: Programs,
  given: Env,
  started: Started,
  apiOptions: { paused?: boolean },
): Promise<LocalApi> {
  const keep = <Part extends Service>(part: Part): Part => {
    started.push(() => part.stop());
    return part;
  };
  const home = homeOf(given);
  started.push(await claimHome(home));

  const tokens = given.DEBRIEF_TOKEN || (await readOrCreateSecret(join(home, 'token')));
  const env: Env = {
    ...given,
    DEBRIEF_TOKEN: tokens,
    DEBRIEF_LOG_LEVEL: given.DEBRIEF_LOG_LEVEL || 'warn',
  };
  if (programs.mongod) env.MONGODB_URL = keep(await startMongod(programs.mongod, home)).url;
  if (programs.redis) env.REDIS_URL = keep(await startRedis(programs.redis, home)).url;

  const { url } = keep(await startApi(env, apiOptions));
  keep(await startSummarizer(env));
  keep(await startRunner(env));

  const api = { url, token: firstSecret(tokens) };
  started.push(await publishLocalApi(home, api));
  return api;
}

function homeOf(env: Env): string {
  return parseSettings(upSettings, env).DEBRIEF_HOME;
}

async function stopInReverse(started: Started): Promise<void> {
  for (const stop of started.toReversed()) {
    await stop().catch((error: unknown) => note(`While stopping: ${messageOf(error)}`));
  }
}

function printWelcome({ url, token }: LocalApi, env: Env): void {
  const address = (env.DEBRIEF_URL || url).replace(/\/$/, '');
  console.log(`Debrief is running at ${address}. Ctrl-C stops it.`);
  console.log(`Sign in: ${paint('cyan', `${address}/#token=${encodeURIComponent(token)}`)}`);
}

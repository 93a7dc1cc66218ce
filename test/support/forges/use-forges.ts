import type { CreateTask } from '@debrief/shared/client';
import { afterAll, expect } from '@jest/globals';
import type { ClusterOptions } from '../cluster.ts';
import { doing } from '../landing.ts';
import { useCluster } from '../use-cluster.ts';
import type { TestForge, TestRepo } from './forge.ts';
import { startGitea } from './gitea.ts';
import { startGitHub, type TestGitHub } from './github.ts';

export const FORGES = ['gitea', 'github'] as const;

/** Both forges, and a cluster that has the bot's token for each. All are filled in before the first test. */
export function useForges(options: ClusterOptions = {}) {
  const forges = {} as { gitea: TestForge; github: TestGitHub };
  const cluster = useCluster(async () => {
    const [gitea, github] = await Promise.all([startGitea(), startGitHub()]);
    Object.assign(forges, { gitea, github });
    const tokens = Object.values(forges).map(({ front, tokens }) => `${front.host}=${tokens.bot}`);
    const env = {
      DEBRIEF_FORGE_TOKENS: tokens.join(','),
      DEBRIEF_POLL_SECONDS: '1',
      DEBRIEF_CHECKS_GRACE_SECONDS: '1',
      ...options.env,
    };
    return { ...options, env };
  });
  afterAll(() => Promise.all(Object.values(forges).map((forge) => forge.stop())));

  /** Runs a task to done, and waits for its pull request. */
  async function openPull(repo: TestRepo, script: string, fields: Partial<CreateTask> = {}) {
    const { id, status, error } = await cluster.runTask({
      ...doing(script),
      repo: repo.spec,
      ...fields,
    });
    expect({ status, error }).toEqual({ status: 'done' });
    const task = await cluster.waitForTask(id, ({ landing }) => landing?.url);
    return { ...task, number: Number(task.landing!.url!.split('/').at(-1)) };
  }
  return { cluster, forges, openPull };
}

// Keeps every task's pull request in step with it. One API at a time does this, under a lock, and
// each repository has a loop of its own, so that a slow forge delays no other.
import { randomUUID } from 'node:crypto';
import { setMaxListeners } from 'node:events';
import type { Backend, Service } from '@debrief/shared/service';
import { holdLock, listPulling, type Pulling, releaseLock } from '@debrief/shared/store';
import { type ForgeAddress, forgeAddress } from '@debrief/shared/task';
import { every } from '@debrief/shared/util';
import { connectForge } from '../forge/connect.ts';
import type { Account } from '../forge/http.ts';
import { logFailure } from '../log-failure.ts';
import type { ApiSettings } from '../settings.ts';
import { type Repository, startRepository } from './repository.ts';

const MIN_GRACE_SECONDS = 15;

export interface PullRequests extends Service {
  taskChanged(id: string): void;
}

export function startPullRequests(
  backend: Backend,
  settings: ApiSettings,
  publicUrl: string,
): PullRequests {
  const { store, log } = backend;
  const { DEBRIEF_POLL_SECONDS: poll, DEBRIEF_FORGE_TOKENS: tokens } = settings;
  const grace = settings.DEBRIEF_CHECKS_GRACE_SECONDS ?? Math.max(MIN_GRACE_SECONDS, 2 * poll);
  const limits = { graceMs: grace * 1000, checksMs: settings.DEBRIEF_CHECKS_SECONDS * 1000 };
  const lock = {
    name: 'forges',
    holder: randomUUID(),
    ttl_ms: settings.DEBRIEF_LEASE_SECONDS * 1000,
  };
  const onError = logFailure(log, 'following pull requests');
  const stopping = new AbortController();
  setMaxListeners(0, stopping.signal);
  const accounts = new Map<string, Account>();
  const repositories = new Map<string, Repository>();
  let changed = new Set<string>();

  const leads = (): Promise<boolean> => holdLock(store, lock);

  function repositoryAt(address: ForgeAddress): Repository {
    const { host } = address;
    const account = accounts.get(host) ?? { token: tokens.get(host) };
    accounts.set(host, account);
    const forge = connectForge(address, account, stopping.signal);
    return startRepository(
      { backend, forge, publicUrl, leads, ...limits },
      stopping.signal,
      onError,
    );
  }

  /** Groups the tasks by repository. Empty if another API holds the lock. */
  async function share(tasks: Pulling[]): Promise<Map<Repository, Pulling[]>> {
    const shares = new Map<Repository, Pulling[]>();
    for (const task of tasks.length > 0 && (await leads()) ? tasks : []) {
      const address = task.repo && forgeAddress(task.repo);
      if (!address) continue;
      const key = `${address.api}/${address.owner}/${address.name}`.toLowerCase();
      const repository = repositories.get(key) ?? repositoryAt(address);
      repositories.set(key, repository);
      shares.set(repository, [...(shares.get(repository) ?? []), task]);
    }
    return shares;
  }

  async function pollAll(): Promise<void> {
    const shares = await share(await listPulling(store));
    for (const [repository, tasks] of shares) repository.poll(tasks);
    for (const [key, repository] of repositories) {
      if (!shares.has(repository) && repository.isIdle()) {
        repositories.delete(key);
        await repository.stop();
      }
    }
  }

  async function visitChanged(): Promise<void> {
    const ids = [...changed];
    changed = new Set();
    if (ids.length === 0) return;
    const shares = await share(await listPulling(store, ids));
    for (const [repository, tasks] of shares) repository.visit(tasks);
  }

  async function keepLock(): Promise<void> {
    if (repositories.size > 0) await leads();
  }

  const wakeups = every(poll * 1000, visitChanged, onError);
  const loops = [
    wakeups,
    every(poll * 1000, pollAll, onError),
    every(lock.ttl_ms / 3, keepLock, onError),
  ];
  return {
    taskChanged(id) {
      changed.add(id);
      wakeups.nudge();
    },
    async stop() {
      stopping.abort();
      await Promise.all(loops.map((loop) => loop.stop()));
      await Promise.all([...repositories.values()].map((repository) => repository.stop()));
      if (repositories.size > 0) await releaseLock(store, lock).catch(onError);
    },
  };
}

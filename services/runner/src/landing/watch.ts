// Looks at the targets of unmerged work, to see what now conflicts and what was merged by hand. One
// runner does this for each repository. While nothing changes, a poll costs it one `ls-remote`.
import { randomUUID } from 'node:crypto';
import { mkdtemp, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { advance, type Service } from '@debrief/shared/service';
import {
  downloadFile,
  holdLock,
  listWatched,
  type Lock,
  releaseLock,
  type Watched,
} from '@debrief/shared/store';
import { repoKey } from '@debrief/shared/task';
import { every, messageOf } from '@debrief/shared/util';
import { Semaphore } from 'async-mutex';
import { Host } from '../processes/host.ts';
import type { Runner } from '../runner.ts';
import { removeFolder } from '../workspace/folders.ts';
import { openRemote, type Remote } from '../workspace/remote.ts';
import { findStanding } from './standing.ts';

const REPOSITORIES_AT_ONCE = 4;
/** An ssh connection that hangs has no time limit of its own. */
const LOOK_MS = 10 * 60_000;

interface Watch {
  busy?: Promise<void>;
  /** For each task, all that its last answer depended on. */
  answered: Map<string, string>;
  /** After each failure, the credentials of another of its tasks are tried. */
  failures: number;
}

export function watchTargets(runner: Runner): Service {
  const { store, log } = runner.backend;
  const pollMs = runner.settings.DEBRIEF_POLL_SECONDS * 1000;
  const watches = new Map<string, Watch>();
  const slots = new Semaphore(REPOSITORIES_AT_ONCE);
  const stopping = new AbortController();
  const host = new Host(randomUUID());
  const lockOn = (key: string): Lock => ({
    name: `watch ${key}`,
    holder: runner.id,
    ttl_ms: 3 * pollMs,
  });

  async function poll(): Promise<void> {
    const byRepository = new Map<string, Watched[]>();
    for (const task of await listWatched(store)) {
      byRepository.set(repoKey(task), [...(byRepository.get(repoKey(task)) ?? []), task]);
    }
    for (const [key, { busy }] of watches) if (!busy && !byRepository.has(key)) watches.delete(key);
    for (const [key, tasks] of byRepository) {
      if (!(await holdLock(store, lockOn(key)))) continue;
      const watch: Watch = watches.get(key) ?? { answered: new Map(), failures: 0 };
      watches.set(key, watch);
      watch.busy ??= slots
        .runExclusive(() => look(key, watch, tasks))
        .finally(() => delete watch.busy);
    }
  }

  async function look(key: string, watch: Watch, tasks: Watched[]): Promise<void> {
    const url = tasks[watch.failures % tasks.length]?.fetch_url ?? '';
    const late = new AbortController();
    const timeout = setTimeout(() => late.abort(new Error('It took too long.')), LOOK_MS);
    try {
      const signal = AbortSignal.any([stopping.signal, late.signal]);
      await lookAt(runner, openRemote(runner, host, url), watch, tasks, signal);
    } catch (error) {
      if (stopping.signal.aborted) return;
      watch.failures += 1;
      log.warn({ repo: key, cause: messageOf(error) }, 'cannot look at a target');
      // Another runner may have the credentials, or the folder.
      await releaseLock(store, lockOn(key)).catch(() => {});
    } finally {
      clearTimeout(timeout);
    }
  }

  const loop = every(pollMs, poll, (error) =>
    log.warn({ cause: messageOf(error) }, 'watching targets is waiting for MongoDB'),
  );
  return {
    async stop() {
      stopping.abort();
      await loop.stop();
      await Promise.all([...watches.values()].map(async ({ busy }) => busy));
    },
  };
}

async function lookAt(
  runner: Runner,
  remote: Remote,
  watch: Watch,
  tasks: Watched[],
  signal: AbortSignal,
): Promise<void> {
  const tipOf = ({ git }: Watched, tips: Map<string, string>): string | undefined =>
    tips.get(git?.target ?? '');
  const question = (task: Watched, tips: Map<string, string>): string =>
    `${task.git?.head_sha} ${task.landing?.state} ${tipOf(task, tips)} ${tips.get(task.git?.branch ?? '')}`;

  const listed = await remote.listBranches(signal);
  const due = tasks.filter(
    (task) => tipOf(task, listed) && watch.answered.get(task.id) !== question(task, listed),
  );
  if (due.length === 0) return;

  const { branches } = await remote.fetch(signal);
  const folder = await mkdtemp(join(runner.folder, 'watch-'));
  try {
    const stage = await remote.stage(join(folder, 'stage.git'), undefined, signal);
    for (const task of due) {
      const { base_sha: base, head_sha, snapshot_sha, bundle } = task.checkpoint?.workspace ?? {};
      const [work, target] = [snapshot_sha ?? head_sha, tipOf(task, branches)];
      watch.answered.set(task.id, question(task, branches));
      if (!base || !head_sha || !work || !target || !bundle) continue;
      try {
        const path = join(folder, 'work.bundle');
        await writeFile(path, downloadFile(runner.backend.store, bundle), { signal });
        await stage.git(['bundle', 'unbundle', path]);
        const branchTip = branches.get(task.git?.branch ?? '');
        const standing = await findStanding(stage, { base, work, target }, branchTip);
        const seen = await advance(runner.backend, task.id, {
          type: 'target_seen',
          head_sha,
          standing,
        });
        if (seen?.refusal?.refused === 'stale') watch.answered.delete(task.id);
        else if (seen) watch.answered.set(task.id, question(seen.task, branches));
      } catch (error) {
        // Its base may have been force-pushed away. That must not hide the other tasks.
        signal.throwIfAborted();
        runner.backend.log.warn({ task: task.id, cause: messageOf(error) }, 'cannot try a merge');
      }
    }
  } finally {
    await removeFolder(folder);
  }
}

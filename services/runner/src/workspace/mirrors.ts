import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { checkGitVersion, withoutCredentials } from '@debrief/shared/task';
import { Mutex } from 'async-mutex';
import type { Git, ObjectFormat } from './git.ts';

/** What a mirror holds, as of its last fetch. */
export interface Mirrored {
  format: ObjectFormat;
  defaultBranch?: string;
  /** One line for each branch and tag: its id, a tab, and its full name. */
  refs: string;
}

/** One bare copy of each repository, so that a run fetches only what is new. */
export class Mirrors {
  /** By the mirror's path. It changes only while that mirror is held. */
  readonly contents = new Map<string, Mirrored>();
  readonly #folder: string;
  readonly #locks = new Map<string, Mutex>();
  #gitIsRecent = false;

  constructor(folder: string) {
    this.#folder = folder;
  }

  /** Tasks with different tokens share a mirror. Each must still fetch into it with its own. */
  pathOf(url: string): string {
    const name = createHash('sha256').update(withoutCredentials(url)).digest('hex').slice(0, 24);
    return join(this.#folder, `${name}.git`);
  }

  /** Runs `use` while no other run changes the mirror. */
  hold<Result>(url: string, signal: AbortSignal, use: () => Promise<Result>): Promise<Result> {
    const mirror = this.pathOf(url);
    const lock = this.#locks.get(mirror) ?? new Mutex();
    this.#locks.set(mirror, lock);

    const used = lock.runExclusive(() =>
      use().catch(async (error: unknown) => {
        this.contents.delete(mirror);
        await removeStaleLocks(mirror);
        throw error;
      }),
    );
    // A halted run does not wait for another run's fetch.
    const settled = new AbortController();
    const halted = once(signal, 'abort', { signal: settled.signal }).then((): never => {
      throw signal.reason;
    });
    return Promise.race([used, halted]).finally(() => settled.abort());
  }

  /** An older git ignores settings in the environment, and would say that there is no remote. */
  async checkGit(git: Git, signal: AbortSignal): Promise<void> {
    if (this.#gitIsRecent) return;
    const fault = checkGitVersion(await git.run('/', ['--version'], { signal }));
    if (fault) throw new Error(fault);
    this.#gitIsRecent = true;
  }
}

/** A git command that was killed leaves these, and they would fail every later run. */
async function removeStaleLocks(mirror: string): Promise<void> {
  const files = await readdir(mirror, { recursive: true }).catch(() => []);
  const locks = files.filter((file) => file.endsWith('.lock'));
  await Promise.all(locks.map((file) => rm(join(mirror, file), { force: true })));
}

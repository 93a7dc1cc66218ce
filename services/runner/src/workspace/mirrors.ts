import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { mkdir, readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { Mutex } from 'async-mutex';
import { type Git, REMOTE } from './git.ts';

export interface CloneRequest {
  url: string;
  /** Defaults to the repository's own HEAD. */
  ref?: string;
  into: string;
}

/** Clones the task's repository, and returns the commit that the ref names. */
export type Cloner = (request: CloneRequest, signal: AbortSignal) => Promise<string>;

const FETCH = ['fetch', '--quiet', '--update-shallow', '--no-recurse-submodules'];
const BRANCHES_AND_TAGS = ['+refs/heads/*:refs/heads/*', '+refs/tags/*:refs/tags/*'];

/** One bare copy of each repository, so that a run fetches only what is new. */
export class Mirrors {
  readonly #folder: string;
  readonly #locks = new Map<string, Mutex>();

  constructor(folder: string) {
    this.#folder = folder;
  }

  /** Fetches afresh and clones, with no checkout. Returns the commit that the ref names. */
  clone(git: Git, request: CloneRequest, signal: AbortSignal): Promise<string> {
    const name = createHash('sha256').update(request.url).digest('hex').slice(0, 24);
    const mirror = join(this.#folder, `${name}.git`);
    const lock = this.#locks.get(mirror) ?? new Mutex();
    this.#locks.set(mirror, lock);

    const cloned = lock.runExclusive(() =>
      cloneThrough(git, mirror, request, signal).catch(async (error: unknown) => {
        await removeStaleLocks(mirror);
        throw error;
      }),
    );
    // A halted run does not wait for another run's fetch.
    const halted = once(signal, 'abort').then((): never => {
      throw signal.reason;
    });
    return Promise.race([cloned, halted]);
  }
}

async function cloneThrough(
  git: Git,
  mirror: string,
  { ref, into }: CloneRequest,
  signal: AbortSignal,
): Promise<string> {
  const run = (...args: string[]): Promise<string> => git.run(mirror, args, { signal });
  await mkdir(mirror, { recursive: true });
  await run('init', '--quiet', '--bare', '--template=');
  const commit = await fetchCommit(git, mirror, ref, signal);
  // The commit may be on no branch, as with `refs/pull/1/head`. A clone always gets HEAD.
  await run('update-ref', '--no-deref', 'HEAD', commit);
  await run('clone', '--quiet', '--no-checkout', '--origin=origin', '.', into);
  return commit;
}

/** A git command that was killed leaves these, and they would fail every later run. */
async function removeStaleLocks(mirror: string): Promise<void> {
  const files = await readdir(mirror, { recursive: true }).catch(() => []);
  const locks = files.filter((file) => file.endsWith('.lock'));
  await Promise.all(locks.map((file) => rm(join(mirror, file), { force: true })));
}

async function fetchCommit(
  git: Git,
  mirror: string,
  ref = 'HEAD',
  signal: AbortSignal,
): Promise<string> {
  const resolve = (name: string): string[] => [
    'rev-parse',
    '--verify',
    '--end-of-options',
    `${name}^{commit}`,
  ];
  await git.run(mirror, [...FETCH, '--prune', REMOTE, ...BRANCHES_AND_TAGS], { signal });
  if (!ref.endsWith('HEAD')) {
    const known = await git.attempt(mirror, resolve(ref), { signal });
    if (known.ok) return known.stdout;
  }
  await git.run(mirror, [...FETCH, '--end-of-options', REMOTE, ref], { signal });
  return git.run(mirror, resolve('FETCH_HEAD'), { signal });
}

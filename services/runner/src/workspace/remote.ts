import { existsSync } from 'node:fs';
import { cp, mkdir, mkdtemp, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { withoutCredentials } from '@debrief/shared/task';
import type { Place } from '../processes/place.ts';
import type { Runner } from '../runner.ts';
import { removeFolder } from './folders.ts';
import { createHostGit, formatOf, type Git, type ObjectFormat, REMOTE, split } from './git.ts';
import type { Mirrored, Mirrors } from './mirrors.ts';
import { Repository } from './repository.ts';

const FETCH = ['fetch', '--quiet', '--update-shallow', '--no-recurse-submodules'];
const BRANCHES_AND_TAGS = ['+refs/heads/*:refs/heads/*', '+refs/tags/*:refs/tags/*'];
/** The user's settings that a workspace needs, and could not read from inside a sandbox. */
const SHARED_SETTINGS = /^(user\.(name|email)|core\.(autocrlf|safecrlf|eol)|filter\.lfs\.\w+)$/;

/** What a repository held when it was fetched. */
export interface Fetched {
  format: ObjectFormat;
  /** Absent when its HEAD is detached, as in a CI checkout. */
  defaultBranch?: string;
  /** The commit at its HEAD; absent before the first commit. */
  head?: string;
  /** The commit at the tip of each branch. */
  branches: Map<string, string>;
}

/** What a repository says that it holds. */
type Listing = Mirrored & Pick<Fetched, 'head'>;

export function openRemote(
  { env, mirrors }: Runner,
  host: Place,
  taskUrl: string,
  forSandbox = false,
): Remote {
  return new Remote(taskUrl, mirrors, (url) => createHostGit(host, env, url, taskUrl), forSandbox);
}

/** A repository as one run reaches it: from the host, with the run's credentials, through a mirror. */
export class Remote {
  readonly url: string;
  readonly git: Git;
  readonly #mirrors: Mirrors;
  readonly #gitFor: (url: string) => Git;
  /** Clones copy their objects: through a hard link, a sandbox could change the mirror's. */
  readonly #forSandbox: boolean;
  #userSettings: Map<string, string> | undefined;

  constructor(url: string, mirrors: Mirrors, gitFor: (url: string) => Git, forSandbox = false) {
    this.url = url;
    this.git = gitFor(url);
    this.#mirrors = mirrors;
    this.#gitFor = gitFor;
    this.#forSandbox = forSandbox;
  }

  /** Another repository, such as a submodule's. */
  other(url: string): Remote {
    return new Remote(url, this.#mirrors, this.#gitFor, this.#forSandbox);
  }

  /** For reading. No task's work goes into it, or other tasks' clones would get that too. */
  mirror(signal: AbortSignal): Repository {
    return new Repository(this.git, { gitFolder: this.#mirrors.pathOf(this.url) }, signal);
  }

  /** Brings the mirror up to date. A wrong address or credential throws git's own reason. */
  fetch(signal: AbortSignal): Promise<Fetched> {
    return this.#mirrors.hold(this.url, signal, async () => {
      await this.#mirrors.checkGit(this.git, signal);
      const mirror = this.mirror(signal);
      await mkdir(mirror.path, { recursive: true });
      // This also proves that the run's own credentials may read what the mirror holds.
      const { head, ...listed } = await this.#list(signal);
      const { refs, ...held } = await this.#update(mirror, listed);
      return { ...held, head, branches: branchesIn(refs) };
    });
  }

  /** The tip of each branch, with nothing fetched. Over HTTP, protocol 0 takes one request and not two. */
  async listBranches(signal: AbortSignal): Promise<Map<string, string>> {
    const options = { signal, config: { 'protocol.version': '0' } };
    const refs = await this.git.run('/', ['ls-remote', '--heads', REMOTE], options);
    return branchesIn(refs);
  }

  /** The commit that a branch, tag or SHA names, after `fetch`. It fetches one that is on no branch. */
  resolve(ref: string, signal: AbortSignal): Promise<string> {
    return this.#mirrors.hold(this.url, signal, async () => {
      const mirror = this.mirror(signal);
      const known = ref.endsWith('HEAD') ? undefined : await mirror.findCommit(ref);
      if (known) return known;
      await mirror.git([...FETCH, '--end-of-options', REMOTE, ref]);
      return mirror.git(['rev-parse', '--verify', 'FETCH_HEAD^{commit}']);
    });
  }

  /** Clones the mirror into an empty folder, with no checkout. The clone is sure to have `commit`. */
  clone(into: string, commit: string | undefined, signal: AbortSignal): Promise<void> {
    return this.#mirrors.hold(this.url, signal, async () => {
      const { path } = this.mirror(signal);
      const run = (cwd: string, ...args: string[]): Promise<string> =>
        this.git.run(cwd, args, { signal });
      const settings = (await this.#sharedSettings(signal)).map((setting) => `--config=${setting}`);
      await run(
        '/',
        'clone',
        '--quiet',
        '--no-checkout',
        ...(this.#forSandbox ? ['--no-hardlinks'] : []),
        '--origin=origin',
        ...settings,
        path,
        into,
      );
      // A shallow mirror is cloned ref by ref, and no branch need reach this commit.
      if (commit && existsSync(join(path, 'shallow'))) await run(into, ...FETCH, 'origin', commit);
      await run(into, 'config', '--', 'remote.origin.url', withoutCredentials(this.url));
    });
  }

  /**
   * A bare repository that borrows the mirror's objects, and takes in a task's work from a bundle.
   * Commits are signed, searched for secrets and pushed from here.
   */
  async stage(
    folder: string,
    bundle: string | undefined,
    signal: AbortSignal,
  ): Promise<Repository> {
    const mirror = this.mirror(signal);
    const stage = new Repository(this.git, { gitFolder: folder }, signal);
    await removeFolder(folder);
    const format =
      this.#mirrors.contents.get(mirror.path)?.format ??
      (await mirror.git(['rev-parse', '--show-object-format']));
    await mkdir(folder, { recursive: true });
    await initBare(stage, format);
    await writeFile(join(folder, 'objects/info/alternates'), `${join(mirror.path, 'objects')}\n`);
    const shallow = join(mirror.path, 'shallow');
    if (existsSync(shallow)) await cp(shallow, join(folder, 'shallow'));
    if (bundle) await stage.git(['bundle', 'unbundle', bundle]);
    return stage;
  }

  /** Whether the user's git signs its commits. */
  async signs(signal: AbortSignal): Promise<boolean> {
    if (!(await this.#settings(signal)).has('commit.gpgsign')) return false;
    const read = ['config', '--type=bool', 'commit.gpgsign'];
    return (await this.mirror(signal).tryGit(read)).stdout === 'true';
  }

  /** Starts no command if the mirror already holds what the repository listed. */
  async #update(mirror: Repository, listed: Mirrored): Promise<Mirrored> {
    const { contents } = this.#mirrors;
    const exists = existsSync(join(mirror.path, 'refs'));
    const before = exists ? contents.get(mirror.path) : undefined;
    if (isDeepStrictEqual(before, listed)) return listed;

    if (!exists) await initBare(mirror, listed.format);
    await mirror.git([...FETCH, '--prune', REMOTE, ...BRANCHES_AND_TAGS]);
    // A clone's origin/HEAD follows this.
    if (!before || before.defaultBranch !== listed.defaultBranch)
      await mirror.git(['symbolic-ref', 'HEAD', `refs/heads/${listed.defaultBranch ?? 'main'}`]);
    // The repository may have moved on since it was listed.
    const refs = await mirror.git(['for-each-ref', '--format=%(objectname)%09%(refname)']);
    const after = { ...listed, refs };
    contents.set(mirror.path, after);
    return after;
  }

  async #list(signal: AbortSignal): Promise<Listing> {
    const mirror = this.mirror(signal);
    const patterns = ['HEAD', 'refs/heads/*', 'refs/tags/*'];
    const refs = await mirror.git(['ls-remote', '--symref', REMOTE, ...patterns]);
    const [, anyCommit] = /^([0-9a-f]+)\t/m.exec(refs) ?? [];
    if (!anyCommit) return this.#describeEmpty(mirror.path, signal);
    return {
      format: formatOf(anyCommit),
      defaultBranch: /^ref: refs\/heads\/(.+)\tHEAD$/m.exec(refs)?.[1],
      head: /^([0-9a-f]+)\tHEAD$/m.exec(refs)?.[1],
      refs: (refs.match(/^[0-9a-f]+\trefs\/(?:heads|tags)\/[^^\n]+$/gm) ?? []).join('\n'),
    };
  }

  /** Only a clone learns the default branch of a repository that has no commits. */
  async #describeEmpty(mirror: string, signal: AbortSignal): Promise<Listing> {
    const gitFolder = await mkdtemp(`${mirror}-`);
    try {
      const config = { [`url.${this.url}.insteadOf`]: `${REMOTE}:` };
      await this.git.run('/', ['clone', '--bare', `${REMOTE}:`, gitFolder], { signal, config });
      const clone = new Repository(this.git, { gitFolder }, signal);
      return {
        format: (await clone.git(['rev-parse', '--show-object-format'])) as ObjectFormat,
        defaultBranch: await clone.git(['symbolic-ref', '--short', 'HEAD']),
        refs: '',
      };
    } finally {
      await removeFolder(gitFolder);
    }
  }

  /** As `key=value`. The agent is told to commit, which git refuses to a user who has no name. */
  async #sharedSettings(signal: AbortSignal): Promise<string[]> {
    const found = new Map([
      ['user.name', DEBRIEF_IDENTITY.name],
      ['user.email', DEBRIEF_IDENTITY.email],
      ...[...(await this.#settings(signal))].filter(([key]) => SHARED_SETTINGS.test(key)),
    ]);
    return [...found].map(([key, value]) => `${key}=${value}`);
  }

  /** The user's git config, read once in a run. */
  async #settings(signal: AbortSignal): Promise<Map<string, string>> {
    this.#userSettings ??= new Map(
      (await this.mirror(signal).lines(['config', '--list', '-z'])).map((setting) => {
        const [key = '', value = 'true'] = setting.split('\n');
        return [key, value];
      }),
    );
    return this.#userSettings;
  }
}

export const DEBRIEF_IDENTITY = { name: 'Debrief', email: 'debrief@localhost' };

function initBare(repository: Repository, format: string): Promise<string> {
  return repository.git(['init', '--quiet', '--bare', '--template=', `--object-format=${format}`]);
}

function branchesIn(refs: string): Map<string, string> {
  const found = split(refs).map((line) => /^(\w+)\trefs\/heads\/(.+)/.exec(line) ?? []);
  return new Map(found.flatMap(([, sha, name]) => (sha && name ? [[name, sha]] : [])));
}

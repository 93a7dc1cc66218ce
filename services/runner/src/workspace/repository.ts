import { join } from 'node:path';
import type { Captured } from '../processes/place.ts';
import { type Git, type GitOptions, split } from './git.ts';

type Options = Omit<GitOptions, 'signal'>;

interface Location {
  gitFolder: string;
  /** Absent in a bare repository. */
  workTree?: string;
}

/** Commands in one repository, which all end when `signal` does. */
export class Repository {
  readonly gitFolder: string;
  /** The work tree, or else the git folder. */
  readonly path: string;
  readonly #git: Git;
  readonly #signal: AbortSignal;
  readonly #env: GitOptions['env'];

  constructor(git: Git, { gitFolder, workTree }: Location, signal: AbortSignal) {
    this.gitFolder = gitFolder;
    this.path = workTree ?? gitFolder;
    this.#git = git;
    this.#signal = signal;
    // Named outright: if the agent removed it, git must not find another further up.
    this.#env = { GIT_DIR: gitFolder, ...(workTree && { GIT_WORK_TREE: workTree }) };
  }

  git(args: string[], options?: Options): Promise<string> {
    return this.#git.run(this.path, args, this.#with(options));
  }

  tryGit(args: string[], options?: Options): Promise<Captured> {
    return this.#git.attempt(this.path, args, this.#with(options));
  }

  /** For work on files that an agent could have replaced with links to the host's own. */
  async shell(script: string, args: string[] = [], options?: Options): Promise<string> {
    const result = await this.#git.shell(this.path, script, args, this.#with(options));
    if (!result.ok) throw new Error(result.stderr);
    return result.stdout;
  }

  async lines(args: string[], options?: Options): Promise<string[]> {
    return split(await this.git(args, options), args.includes('-z') ? '\0' : '\n');
  }

  /** Nothing for a name that has no commit, such as a deleted branch. */
  async findCommit(name: string): Promise<string | undefined> {
    const args = ['rev-parse', '--verify', '--quiet', '--end-of-options', `${name}^{commit}`];
    const { ok, stdout } = await this.tryGit(args);
    return ok ? stdout : undefined;
  }

  async contains(commit: string, ancestor: string): Promise<boolean> {
    if (commit === ancestor) return true;
    return (await this.tryGit(['merge-base', '--is-ancestor', ancestor, commit])).ok;
  }

  /** The repository that is checked out in a folder of this one, such as a submodule. */
  async nested(folder: string): Promise<Repository> {
    const workTree = join(this.path, folder);
    const link = join(workTree, '.git');
    const gitFolder = await this.git(['rev-parse', '--resolve-git-dir', link]).catch(() => link);
    return new Repository(this.#git, { gitFolder, workTree }, this.#signal);
  }

  #with(options: Options = {}): GitOptions {
    return { ...options, signal: this.#signal, env: { ...this.#env, ...options.env } };
  }
}

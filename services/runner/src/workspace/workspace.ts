import { existsSync, mkdirSync, readdirSync, rmdirSync } from 'node:fs';
import { join } from 'node:path';
import type { Captured } from '../processes/place.ts';
import { removeFolder } from './folders.ts';
import type { Git, GitOptions } from './git.ts';

const MAX_NOTES = 20;

export const DEBRIEF_IDENTITY = { name: 'Debrief', email: 'debrief@localhost' };

/** The folder in which an agent works: a clone, or a plain folder whose git data is kept outside. */
export class Workspace {
  readonly path: string;
  /** For Debrief's own files, which the agent's commits must not pick up. */
  readonly scratch: string;
  /** For the adapter's files. */
  readonly agentScratch: string;
  readonly branch: string;
  /** Absent in a plain folder. */
  baseSha: string | undefined;
  /** What a checkpoint could not carry, for the evidence. */
  readonly notes = new Set<string>();
  readonly #git: Git;

  constructor(path: string, branch: string, git: Git) {
    this.path = path;
    this.scratch = `${path}.debrief`;
    this.agentScratch = join(this.scratch, 'agent');
    this.branch = branch;
    this.#git = git;
  }

  get gitFolder(): string {
    return this.baseSha ? join(this.path, '.git') : join(this.scratch, 'plain.git');
  }

  // Calls on empty folders are synchronous, since a trip to the thread pool costs more than they do.

  create(): void {
    for (const folder of [this.path, this.agentScratch]) mkdirSync(folder, { recursive: true });
  }

  isEmpty(): boolean {
    return existsSync(this.path) && readdirSync(this.path).length === 0;
  }

  async remove(): Promise<void> {
    for (const folder of [this.path, this.agentScratch, this.scratch]) {
      try {
        rmdirSync(folder);
      } catch {
        await removeFolder(folder);
      }
    }
  }

  note(text: string): void {
    if (this.notes.size < MAX_NOTES) this.notes.add(text);
  }

  git(args: string[], options: GitOptions): Promise<string> {
    return this.#git.run(this.path, args, this.#inside(options));
  }

  tryGit(args: string[], options: GitOptions): Promise<Captured> {
    return this.#git.attempt(this.path, args, this.#inside(options));
  }

  /** A plain folder gets its git data only once there is something to save or to restore. */
  async ensureGit(signal: AbortSignal): Promise<void> {
    if (!existsSync(this.path)) throw new Error('The workspace folder was removed during the run.');
    if (this.baseSha || existsSync(this.gitFolder)) return;
    await this.git(['init', '--quiet', '--template='], { signal });
  }

  /** Names the repository outright: if the agent removed it, git must not find one further up. */
  #inside(options: GitOptions): GitOptions {
    return {
      ...options,
      env: { GIT_DIR: this.gitFolder, GIT_WORK_TREE: this.path, ...options.env },
    };
  }
}

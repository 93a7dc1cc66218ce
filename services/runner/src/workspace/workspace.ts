import { existsSync, mkdirSync, readdirSync, rmdirSync } from 'node:fs';
import { join } from 'node:path';
import { cutText, type Unsaved } from '@debrief/shared/task';
import type { Captured } from '../processes/place.ts';
import { removeFolder } from './folders.ts';
import type { Git, GitOptions } from './git.ts';
import type { KeptFiles } from './kept-files.ts';
import type { Remote } from './remote.ts';
import { Repository } from './repository.ts';
import type { SetupChanges } from './setup-changes.ts';
import type { Memory, Snapshot } from './work.ts';

const MAX_NOTES = 20;
const NOTE_BYTES = 2000;

/** The options that make a git command use another index. */
export interface Index {
  env: { GIT_INDEX_FILE: string };
}

/** The folders beside a workspace. None lies in another, since a sandbox may write to only some. */
export interface RunFolders {
  scratch: string;
  agentScratch: string;
  hostScratch: string;
}

export function foldersOf(path: string): RunFolders {
  return { scratch: `${path}.debrief`, agentScratch: `${path}.agent`, hostScratch: `${path}.host` };
}

/** The folder in which an agent works: a clone, or a plain folder whose git data is kept outside. */
export class Workspace {
  readonly path: string;
  /** For files of Debrief's own that commands in the workspace read or write. */
  readonly scratch: string;
  /** For the adapter's files. */
  readonly agentScratch: string;
  readonly branch: string;
  /** Absent in a plain folder, as are `baseSha` and `target`. */
  readonly remote: Remote | undefined;

  // Set while it is restored.
  /** What the work is measured from: a commit, or the empty tree in a repository that has none. */
  baseSha: string | undefined;
  /** The branch that the work is meant for, and its commit if it has one yet. */
  target: { name: string; sha?: string } | undefined;
  /** The latest commit that someone else put on the task's branch. No push may drop it. */
  theirsSha: string | undefined;
  /** As `SavedWorkspace.taken_in`. */
  takenIn: string[] | undefined;
  /** What earlier runs found out about the work. */
  memory: Memory = { marked: [], judged: [], secrets: [] };
  /** The values that this run is given. */
  secrets: string[] = [];
  /** The commit at which each submodule was left for the agent, by its absolute path. */
  readonly submodules = new Map<string, string>();
  /** What the agent is to be told about the workspace. */
  readonly news: string[] = [];
  /** Set if its files can be kept for the task's next run. */
  checkout: KeptFiles | undefined;

  /** By the path of the repository: the workspace's own, and each submodule. */
  readonly setupChanges = new Map<string, SetupChanges>();
  /** The work as the agent left it. Nothing that changes later, as in `verify`, is saved. */
  finished: Snapshot | undefined;

  /** The task's head, once it is known to have no conflict and no unpublished work in a submodule. */
  pushable: string | undefined;

  /** For the evidence. */
  readonly notes = new Set<string>();
  /** Work that is gone for good, in this run or in an earlier one that no verdict has shown. */
  readonly lost: Unsaved[] = [];
  readonly #hostScratch: string;
  readonly #git: Git;

  constructor(path: string, branch: string, git: Git, remote?: Remote) {
    this.path = path;
    const { scratch, agentScratch, hostScratch } = foldersOf(path);
    this.scratch = scratch;
    this.agentScratch = agentScratch;
    this.#hostScratch = hostScratch;
    this.branch = branch;
    this.remote = remote;
    this.#git = git;
  }

  get gitFolder(): string {
    return this.remote ? join(this.path, '.git') : join(this.scratch, 'plain.git');
  }

  /** An index of Debrief's own, so that the agent's stays as it is. */
  get index(): Index {
    return { env: { GIT_INDEX_FILE: join(this.scratch, 'index') } };
  }

  // Calls on empty folders are synchronous, since a trip to the thread pool costs more than they do.

  create(): void {
    for (const folder of [this.path, this.scratch, this.agentScratch])
      mkdirSync(folder, { recursive: true });
  }

  /** A path for the host alone. In `scratch`, an agent could plant a link to any file of the host's. */
  hostPath(name: string): string {
    mkdirSync(this.#hostScratch, { recursive: true });
    return join(this.#hostScratch, name);
  }

  isEmpty(): boolean {
    return existsSync(this.path) && readdirSync(this.path).length === 0;
  }

  async remove(): Promise<void> {
    for (const folder of [this.path, this.agentScratch, this.scratch, this.#hostScratch]) {
      try {
        if (existsSync(folder)) rmdirSync(folder);
      } catch {
        await removeFolder(folder);
      }
    }
  }

  note(text: string): void {
    if (this.notes.size < MAX_NOTES) this.notes.add(cutText(text, NOTE_BYTES, '…'));
  }

  /** Its git commands run in the run's place. */
  open(signal: AbortSignal): Repository {
    return new Repository(this.#git, { gitFolder: this.gitFolder, workTree: this.path }, signal);
  }

  git(args: string[], { signal, ...options }: GitOptions): Promise<string> {
    return this.open(signal).git(args, options);
  }

  tryGit(args: string[], { signal, ...options }: GitOptions): Promise<Captured> {
    return this.open(signal).tryGit(args, options);
  }

  /** A plain folder gets its git data only once there is something to save or to restore. */
  async ensureGit(signal: AbortSignal): Promise<void> {
    if (!existsSync(this.path)) throw new Error('The workspace folder was removed during the run.');
    if (this.remote || existsSync(this.gitFolder)) return;
    await this.git(['init', '--quiet', '--template=', '--object-format=sha1'], { signal });
  }
}

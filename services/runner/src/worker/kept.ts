// The workspaces that a runner keeps for tasks that will run again. They only save time: any of
// them can go at any moment, and they all go with the runner's folder.
import { mkdirSync, mkdtempSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import type { Logger } from '@debrief/shared/service';
import type { Env } from '@debrief/shared/settings';
import type { TaskRecord } from '@debrief/shared/task';
import { messageOf } from '@debrief/shared/util';
import { removeFolder } from '../workspace/folders.ts';
import { deleteTouched, type KeptFiles } from '../workspace/kept-files.ts';
import { isFull } from './disk.ts';

/** Few enough for a sweep to look up all of their tasks in one query. */
const MAX_KEPT = 500;

export interface KeptLimits {
  /** For all of them together. With 0, none is kept. */
  budgetBytes: number;
  /** While the disk has less than this free, none is kept. */
  reserveBytes: number;
}

type KeptTask = Pick<TaskRecord, 'id' | 'status' | 'fetch_url' | 'sandbox' | 'checkpoint'>;

interface Entry {
  key: string;
  /** Holds its files and its index. */
  folder: string;
  /** Settles once what the run touched has been deleted, with the size of the rest. */
  ready: Promise<number | undefined>;
  bytes: number;
}

export class KeptWorkspaces {
  readonly #folder: string;
  readonly #limits: KeptLimits;
  readonly #env: Env;
  readonly #log: Logger;
  /** By task, least recently used first. */
  readonly #entries = new Map<string, Entry>();

  constructor(folder: string, limits: KeptLimits, env: Env, log: Logger) {
    this.#folder = folder;
    this.#limits = limits;
    this.#env = env;
    this.#log = log;
  }

  /** Moves a run's files here at once, unless `task`, as that run left it, has ended. Never rejects. */
  async keep(task: KeptTask, checkout: KeptFiles): Promise<void> {
    const { budgetBytes } = this.#limits;
    if (budgetBytes === 0 || !mayRunAgain(task.status)) return;
    void this.#drop(task.id);
    try {
      if (this.#isDiskShort()) return await this.clear();
      const folder = mkdtempSync(join(this.#folder, `${task.id}-`));
      const ready = this.#store(checkout, folder).catch((error: unknown) => this.#report(error));
      const entry = { key: keyOf(task), folder, ready, bytes: 0 };
      this.#entries.set(task.id, entry);
      entry.bytes = (await ready) ?? Infinity;
      // One that can never fit must not push out the others first.
      if (entry.bytes > budgetBytes && this.#entries.get(task.id) === entry)
        await this.#drop(task.id);
      await this.#trim();
    } catch (error) {
      this.#report(error);
    }
  }

  /** Moves the task's files to `into`, if they were kept for the work and the settings that it has now. */
  async take(task: KeptTask, into: () => string): Promise<KeptFiles | undefined> {
    const entry = this.#entries.get(task.id);
    if (!entry) return undefined;
    this.#entries.delete(task.id);
    try {
      if (entry.key !== keyOf(task) || (await entry.ready) === undefined) return undefined;
      const folder = into();
      renameSync(entry.folder, folder);
      return filesIn(folder);
    } catch (error) {
      return this.#report(error);
    } finally {
      void this.#remove(entry);
    }
  }

  /** Removes those whose tasks have ended or are gone, and all of them if the disk has run short. */
  async sweep(statusesOf: (tasks: string[]) => Promise<Map<string, string>>): Promise<void> {
    if (this.#entries.size === 0) return;
    if (this.#isDiskShort()) return this.clear();
    const asked = new Map(this.#entries);
    const statuses = await statusesOf([...asked.keys()]);
    for (const [id, entry] of asked) {
      if (!mayRunAgain(statuses.get(id)) && this.#entries.get(id) === entry) await this.#drop(id);
    }
  }

  /** For a disk that is short of space. Never rejects. */
  async clear(): Promise<void> {
    for (const id of this.#entries.keys()) await this.#drop(id);
  }

  async #store(checkout: KeptFiles, folder: string): Promise<number> {
    const kept = filesIn(folder);
    renameSync(checkout.index, kept.index);
    renameSync(checkout.folder, kept.folder);
    return deleteTouched(kept, this.#env);
  }

  async #trim(): Promise<void> {
    const { budgetBytes } = this.#limits;
    for (const id of this.#entries.keys()) {
      const total = [...this.#entries.values()].reduce((sum, { bytes }) => sum + bytes, 0);
      if (total <= budgetBytes && this.#entries.size <= MAX_KEPT) break;
      await this.#drop(id);
    }
  }

  #isDiskShort(): boolean {
    // Someone who frees space may well delete the folder itself.
    mkdirSync(this.#folder, { recursive: true, mode: 0o700 });
    return isFull(this.#folder, this.#limits.reserveBytes);
  }

  async #drop(id: string): Promise<void> {
    const entry = this.#entries.get(id);
    this.#entries.delete(id);
    if (entry) await this.#remove(entry);
  }

  #remove({ folder, ready }: Entry): Promise<void> {
    return ready
      .then(() => removeFolder(folder))
      .catch((err: unknown) => this.#log.warn({ err }, 'cannot remove a kept workspace'));
  }

  #report(error: unknown): undefined {
    this.#log.info({ cause: messageOf(error) }, 'a workspace is not kept');
    return undefined;
  }
}

function mayRunAgain(status: string | undefined): boolean {
  return status === 'working' || status === 'waiting_on_you' || status === 'blocked';
}

function keyOf({ fetch_url, sandbox, checkpoint }: KeptTask): string {
  const { base_sha, head_sha, tree_sha, state_sha } = checkpoint?.workspace ?? {};
  return JSON.stringify([fetch_url, sandbox, base_sha, head_sha, tree_sha, state_sha]);
}

function filesIn(folder: string): KeptFiles {
  return { folder: join(folder, 'files'), index: join(folder, 'index') };
}
